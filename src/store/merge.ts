import { authorOf } from "./commit.ts";
import { committedVersions } from "./committable.ts";
import type { Location } from "./location.ts";
import type { AssertHeld } from "./lock.ts";
import { writeCommitObjects } from "./objects.ts";
import { type FileChange, publish, stage } from "./publish.ts";
import { keepReplacedPrivateText } from "./replaced-private-text.ts";
import { catchUp } from "./sealed.ts";

export interface Merge {
  ours: string;
  theirs: string;
  /** From our files to the merged ones. */
  changes: Map<string, FileChange>;
  /** For a commit with both parents. Without it, HEAD moves forward to `theirs`. */
  message?: string;
}

/** Publishes a merge like any write, so that a kill leaves the old state or the new. The caller holds the lock. */
export async function publishMerge(location: Location, merge: Merge, assertHeld: AssertHeld): Promise<void> {
  const { ours, theirs, changes, message } = merge;
  const contents = committedVersions(changes);
  const written =
    message && (await writeCommitObjects(location, ours, contents, message, await authorOf(location), theirs));
  assertHeld();
  keepReplacedPrivateText(location, changes);
  await publish(location, await stage(location, changes), { parent: ours, commit: written ? written.commit : theirs });
  // The commits that came in carry their own seals.
  await catchUp(location);
}
