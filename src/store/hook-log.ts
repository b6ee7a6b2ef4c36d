import { join } from "node:path";
import { errorMessage } from "../system/errors.ts";
import { readCache, writeCache } from "../system/files.ts";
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

export function logHookError(location: Location, hook: string, error: unknown): void {
  const entry = { at: timestamp(), hook, message: clip(oneLine(redact(errorMessage(error))), 500) };
  writeCache(hookLogFile(location), [...hookErrors(location), entry].slice(-KEPT));
}
