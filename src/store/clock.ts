// Records are ordered by their times. A file's time remembers the latest that was used, in case the clock is set back.
import { statSync } from "node:fs";
import { join } from "node:path";
import { touch } from "../system/files.ts";
import { stampOnlyAfter, timestamp } from "../system/time.ts";
import type { Location } from "./location.ts";

const clockFile = ({ history }: Location): string => join(history, "clock");

/** Call it before times are stamped, */
export const recallTime = (location: Location): void =>
  stampOnlyAfter(statSync(clockFile(location), { throwIfNoEntry: false })?.mtimeMs ?? 0);

/** and this afterwards. */
export const rememberTime = (location: Location): void => touch(clockFile(location), new Date(timestamp()));
