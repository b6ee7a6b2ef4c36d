import { spawnSync } from "node:child_process";

const NAMESPACE = [
  process.getuid?.() === 0 ? "-n" : "-rn",
  "sh",
  "-c",
  'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"',
  "sh",
];

/** Runs a program with only loopback, where a network namespace can be made, and returns its exit code. */
export function runIsolated(command, args) {
  const canIsolate = spawnSync("unshare", [...NAMESPACE, "true"]).status === 0;
  if (!canIsolate) console.error("No network namespace can be made here; the clients are still pointed at loopback.");
  const [program, ...rest] = canIsolate ? ["unshare", ...NAMESPACE, command, ...args] : [command, ...args];
  return spawnSync(program, rest, { stdio: "inherit" }).status ?? 1;
}
