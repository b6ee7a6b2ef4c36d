import { usageError } from "../system/errors.ts";
import { findProgram } from "../system/files.ts";
import type { Adapter } from "./adapter.ts";
import { claude } from "./claude/adapter.ts";

export const ADAPTERS: Adapter[] = [claude];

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

export const installedAdapters = (): Adapter[] => ADAPTERS.filter(({ program }) => findProgram(program));
