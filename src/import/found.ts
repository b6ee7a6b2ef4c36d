import type { Draft } from "../markdown/render.ts";
import type { StoredStatus } from "../records/task.ts";
import { UserError } from "../system/errors.ts";

/** A task as another tool had it. */
export interface ForeignTask {
  /** Its id there. Without one, its title names it. */
  id?: string;
  /** The tag or group inside which that id is unique. */
  scope: string;
  title: string;
  body: string;
  status: StoredStatus;
  why?: string;
  priority?: number;
  created?: string;
  criteria: string[];
  after: string[];
  /** The task that it was nested in, or the id that it names. */
  parent?: ForeignTask | string;
  /** Fields that have no place of their own here. */
  original: Record<string, unknown>;
}

/** What a reader made of one source. */
export interface Found {
  format: string;
  /** Its path from the project's root, which is the same in every clone. */
  source: string;
  tasks: ForeignTask[];
  notes: Draft[];
  decisions: Draft[];
  goal?: string;
  next?: string;
  /** An export's files. */
  files?: Map<string, Buffer>;
  /** What could not be placed, a sentence each. */
  unplaced: string[];
}

export const nothingFound = (format: string, source: string): Found => ({
  format,
  source,
  tasks: [],
  notes: [],
  decisions: [],
  unplaced: [],
});

export const cannotImport = (source: string, reason: string): UserError =>
  new UserError(
    "cannot-import",
    `${source} cannot be imported: ${reason}.`,
    "Nothing was changed. `agentstate import --help` lists what can be imported.",
  );

export type Fields = Record<string, unknown>;

export const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);
