import { usageError } from "../system/errors.ts";
import { findProgram } from "../system/files.ts";
import type { Adapter } from "./adapter.ts";
import { claude } from "./claude/adapter.ts";
import { codex } from "./codex/adapter.ts";
import { copilot } from "./copilot/adapter.ts";
import { antigravity } from "./documented/antigravity.ts";
import { cursor } from "./documented/cursor.ts";
import { muse } from "./documented/muse.ts";
import { gemini } from "./gemini/adapter.ts";
import { opencode } from "./opencode/adapter.ts";
import { other } from "./other.ts";

/** Functions, so that a hook loads only its own client's adapter. */
const BY_ID = new Map<string, () => Adapter>([
  ["claude", () => claude],
  ["codex", () => codex],
  ["opencode", () => opencode],
  ["gemini", () => gemini],
  ["copilot", () => copilot],
  ["cursor", () => cursor],
  ["antigravity", () => antigravity],
  ["muse", () => muse],
  ["other", () => other],
]);

export const allAdapters = (): Adapter[] => [...BY_ID.values()].map((load) => load());

export function adapterNamed(name: string): Adapter {
  const id = name
    .trim()
    .toLowerCase()
    .replace(/-(code|cli)$/, "");
  const adapter = BY_ID.get(id)?.();
  if (adapter) return adapter;
  throw usageError(`"${name}" is not a client that agentstate knows.`, `Use one of ${[...BY_ID.keys()].join(", ")}.`);
}

export const installedAdapters = (): Adapter[] =>
  allAdapters().filter(({ program }) => program && findProgram(program));
