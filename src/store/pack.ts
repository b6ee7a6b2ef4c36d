import { historyGitSucceeds } from "./history.ts";
import type { Location } from "./location.ts";

/** Packs the history once it has many loose objects. That can take seconds, so hooks never call it. */
export async function packIfNeeded(location: Location): Promise<void> {
  await historyGitSucceeds(location, ["gc", "--auto", "--quiet"]);
}
