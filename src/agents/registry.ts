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

export const ADAPTERS: Adapter[] = [claude, codex, opencode, gemini, copilot, cursor, antigravity, muse, other];

export function adapterNamed(name: string): Adapter {
  const id = name
    .trim()
    .toLowerCase()
    .replace(/-(code|cli)$/, "");
  const adapter = ADAPTERS.find((candidate) => candidate.id === id);
  if (adapter) return adapter;
  throw usageError(
    `"${name}" is not a client that agentstate knows.`,
    `Use one of ${ADAPTERS.map(({ id }) => id).join(", ")}.`,
  );
}

export const installedAdapters = (): Adapter[] => ADAPTERS.filter(({ program }) => program && findProgram(program));
