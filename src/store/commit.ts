import { join } from "node:path";
import { readCache, writeCache } from "../system/files.ts";
import { tryGit } from "../system/git.ts";
import { redact } from "../system/redact.ts";
import { clip, oneLine } from "../system/text.ts";
import { historyHead } from "./history.ts";
import type { Location } from "./location.ts";
import type { AssertHeld } from "./lock.ts";
import { type Author, type WrittenCommit, writeCommitObjects } from "./objects.ts";
import { type FileChange, publish, refreshIndex } from "./publish.ts";
import { followCommit } from "./sealed.ts";

export type Trailer = [name: string, value: string | undefined];

/** Users' text is kept to one line, so that it cannot pose as a trailer. */
export function commitMessage(subject: string, trailers: Trailer[]): string {
  const lines = trailers.flatMap(([name, value]) => (value ? `${name}: ${oneLine(value)}` : []));
  return `${clip(oneLine(redact(subject)), 100)}\n\n${lines.join("\n")}\n`;
}

/** The person's git identity, asked for once, or the tool's own where git has none. */
export async function authorOf({ history, project }: Location): Promise<Author> {
  const file = join(history, "cache", "author.json");
  const known = readCache<Author>(file);
  if (known?.name && known.email) return known;
  const { stdout } = await tryGit(["-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT"], { cwd: project.root });
  const [, name = "agentstate", email = "agentstate@localhost"] = stdout.toString().match(/^(.+) <(.+)>/) ?? [];
  writeCache(file, { name, email });
  return { name, email };
}

/** Commits `changes` and puts them in the files. Returns the commit, or undefined where HEAD already had them. */
export async function commitChanges(
  location: Location,
  changes: Map<string, FileChange>,
  message: string,
  assertHeld: AssertHeld,
): Promise<WrittenCommit | undefined> {
  const contents = new Map([...changes].map(([path, { after }]) => [path, after]));
  for (let attempt = 1; ; attempt++) {
    const parent = await historyHead(location);
    const written = await writeCommitObjects(location, parent, contents, message, await authorOf(location));
    const commit = written?.commit;
    assertHeld();
    try {
      await publish(location, changes, commit ? { parent, commit } : undefined);
    } catch (error) {
      const head = await historyHead(location);
      if (head !== parent && head !== commit && attempt < 20) continue;
      throw error;
    }
    if (commit) await followCommit(location, { parent, commit }, changes, message);
    else await refreshIndex(location, [...changes.keys()]);
    // After a retry, the trees also hold what someone else committed.
    return written && attempt > 1 ? { ...written, trees: new Map() } : written;
  }
}
