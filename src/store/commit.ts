import { join } from "node:path";
import { readCache, writeCache } from "../system/files.ts";
import { tryGit } from "../system/git.ts";
import { redact } from "../system/redact.ts";
import { clip, oneLine } from "../system/text.ts";
import { allDone } from "../system/time.ts";
import { committedVersions } from "./committable.ts";
import { historyHead } from "./history.ts";
import type { Location } from "./location.ts";
import type { AssertHeld } from "./lock.ts";
import { type Author, writeCommitObjects } from "./objects.ts";
import { type FileChange, publish, refreshIndex, stage } from "./publish.ts";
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

/** Commits `changes` and puts them in the files. `then` is given the new id of each folder's tree, where that is known. */
export async function commitChanges(
  location: Location,
  changes: Map<string, FileChange>,
  message: string,
  assertHeld: AssertHeld,
  then: (trees?: Map<string, string>) => void,
): Promise<void> {
  const contents = committedVersions(changes);
  for (let attempt = 1; ; attempt++) {
    const parent = await historyHead(location);
    const author = await authorOf(location);
    assertHeld();
    const [written, files] = await allDone([
      writeCommitObjects(location, parent, contents, message, author),
      stage(location, changes),
    ]);
    assertHeld();
    if (!written) {
      await publish(location, files);
      await refreshIndex(location, files);
      return then();
    }
    const move = { parent, commit: written.commit };
    try {
      return await publish(location, files, move, async () => {
        await followCommit(location, move, changes, message);
        // After a retry, the trees also hold what someone else committed.
        then(attempt > 1 ? new Map() : written.trees);
      });
    } catch (error) {
      const head = await historyHead(location);
      if (head === parent || head === move.commit || attempt >= 20) throw error;
    }
  }
}
