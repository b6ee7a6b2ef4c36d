import { join } from "node:path";
import { errorMessage } from "../system/errors.ts";
import { readCache, replaceFile } from "../system/files.ts";
import { redact } from "../system/redact.ts";
import { clip, oneLine } from "../system/text.ts";
import { timestamp } from "../system/time.ts";
import type { Location } from "./location.ts";

/** Hooks fail quietly, so `status` and `doctor` show what went wrong. */
export interface HookError {
  at: string;
  hook: string;
  message: string;
}

const KEPT = 20;

export const hookLogFile = ({ history }: Location): string => join(history, "hook-errors.json");

/** The newest last. */
export const hookErrors = (location: Location): HookError[] => readCache(hookLogFile(location)) ?? [];

/** With no state, or no room on the disk, the client's own log of the hook is the only place left. */
export function logHookError(location: Location | undefined, hook: string, error: unknown): void {
  const entry = { at: timestamp(), hook, message: clip(oneLine(redact(errorMessage(error))), 500) };
  try {
    if (!location) throw error;
    replaceFile(hookLogFile(location), JSON.stringify([...hookErrors(location), entry].slice(-KEPT)));
  } catch {
    console.error(`agentstate: the hook "${hook}" failed: ${entry.message}`);
  }
}
