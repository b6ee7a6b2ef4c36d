// Snapshots are trees in the project's repository. They travel wrapped in commits, which every git host accepts.
import { thisMachine } from "../../records/lease.ts";
import type { State } from "../../records/state.ts";
import { git, WITHOUT_HOOKS } from "../../system/git.ts";
import { fetchRefs, pushRefs, type Remote, remoteFailure } from "./remote.ts";

const KEPT = "refs/agentstate/snapshots";
/** On the remote, followed by the machine and the seat: each has its newest. */
const SHARED = "refs/agentstate/shared-snapshots";
const FETCHED = "refs/agentstate/fetched-snapshots";
const SEAT_AND_TIME = /^[\p{L}\p{N}][\p{L}\p{N}_%-]*\/\w+$/u;

export interface MovedSnapshots {
  sent: string[];
  received: string[];
}

/** The same snapshot always makes the same commit, so it is sent once. */
const WRAPPER = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "agentstate"],
    [`GIT_${role}_EMAIL`, "agentstate@localhost"],
    [`GIT_${role}_DATE`, "2000-01-01T00:00:00Z"],
  ]),
);

/** Sends each seat's newest snapshot, and fetches those of other machines. Gives their refs here. */
export async function exchangeSnapshots(state: State, remote: Remote): Promise<MovedSnapshots> {
  const { root: cwd, commonDir } = state.project;
  const refsUnder = async (root: string, fields: string): Promise<string[][]> => {
    const listing = await git(["for-each-ref", `--format=%(refname:lstrip=3) ${fields}`, root], { cwd });
    return listing ? listing.split("\n").map((line) => line.split(" ")) : [];
  };

  const kept = new Map((await refsUnder(KEPT, "%(objectname)")).map(([name = "", tree = ""]) => [name, tree]));
  const newest = new Map([...kept.keys()].map((name) => [name.split("/")[0], name]));
  const refspecs: string[] = [];
  for (const [seat, name] of newest) {
    const commit = await git(["commit-tree", "--no-gpg-sign", "-m", name, String(kept.get(name))], {
      cwd,
      env: WRAPPER,
    });
    refspecs.push(`+${commit}:${SHARED}/${thisMachine(state)}/${seat}`);
  }
  const complaint = refspecs.length > 0 && (await pushRefs(remote, commonDir, refspecs));
  if (complaint) throw remoteFailure(remote, complaint);

  await fetchRefs(remote, commonDir, [`+${SHARED}/*:${FETCHED}/*`]);
  const fetched = await refsUnder(FETCHED, "%(tree) %(subject)");
  const arrived = new Map(
    fetched.flatMap(([, tree, name = ""]) =>
      tree && SEAT_AND_TIME.test(name) && !kept.has(name) ? [[`${KEPT}/${name}`, tree] as const] : [],
    ),
  );
  // The wrappers go, or `git log --all` would show them.
  const commands = [
    ...[...arrived].map(([ref, tree]) => `update ${ref} ${tree}\n`),
    ...fetched.map(([name]) => `delete ${FETCHED}/${name}\n`),
  ];
  await git([...WITHOUT_HOOKS, "update-ref", "--stdin"], { cwd, input: commands.join("") });
  return { sent: [...newest.values()].map((name) => `${KEPT}/${name}`), received: [...arrived.keys()] };
}
