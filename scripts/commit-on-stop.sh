#!/bin/sh
# Commits the state and snapshots the project's uncommitted work. Run it, from inside the project, whenever an agent
# without agentstate's hooks stops. It exits 0 whatever happens, so that it never fails the agent's turn.
[ "$AGENTSTATE" = off ] && exit 0

packaged="$(dirname "$0")/../dist/agentstate.cjs"
if [ -f "$packaged" ] && command -v node >/dev/null; then
  node "$packaged" checkpoint "$@"
elif command -v agentstate >/dev/null; then
  agentstate checkpoint "$@"
else
  echo "agentstate is not on PATH, so nothing was saved." >&2
fi
exit 0
