// What this machine knows of the clients that the project uses.
import { join } from "node:path";
import type { Location } from "../store/location.ts";
import { readSaved } from "../system/files.ts";

/** What the person chose at `init`, and what was written where. */
export const installationFile = ({ history }: Location): string => join(history, "installed.json");

/** Its time is when the client last started a session with the hooks in place. */
export const firedFile = ({ history }: Location, client: string): string => join(history, "fired", client);

/** The ids of the clients that `init` has set up. */
export const chosenClients = (location: Location): string[] =>
  readSaved<{ choices?: { agents: string[] } }>(installationFile(location))?.choices?.agents ?? [];
