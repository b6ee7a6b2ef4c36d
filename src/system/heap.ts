import { setFlagsFromString } from "node:v8";

const MANY_RECORDS = 2000;

/**
 * Call before reading `records` in one go. V8 would widen its space for new objects by 30 MB or more, and never narrow
 * it while the job runs. A small job is spared the loading of `node:v8`.
 */
export function keepHeapSmall(records: number): void {
  if (records > MANY_RECORDS) setFlagsFromString("--semi-space-growth-factor=1");
}
