// Every command looks for this file, so its name is kept apart from the code that reads it.
import { join } from "node:path";
import type { Location } from "../../store/location.ts";

/** It exists from the first push to a remote until the person has been told what that sent. */
export const unreportedPushesFile = ({ history }: Location): string => join(history, "unreported-pushes.json");
