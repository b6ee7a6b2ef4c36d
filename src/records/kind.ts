import type { Doc } from "../markdown/document.ts";
import { UserError } from "../system/errors.ts";

/** One kind of record: a folder of markdown files, and what is cached about each. */
export interface Kind<Summary extends object = object> {
  /** In the singular, for messages. */
  name: string;
  folder: string;
  /** What new ids start with. */
  prefix: string;
  /** The command that shows this kind's ids. */
  listCommand: string;
  /**
   * What lists and derived states need. Keep it small and JSON. Throws `ContentError` for a bad field. `doc` lacks what
   * the guard holds; `stored` has it all, and is for fingerprints only.
   */
  summarize(doc: Doc, stored: Doc): Summary;
  /** The commands that a record holds. They run as typed, so no part of one can be private. */
  commands?(doc: Doc): string[];
  /** For `listLatest`: which records compete to be among the newest, and by what time. */
  recency?(summary: Summary): { group: string; time: string };
}

export type Entry<Summary extends object = object> = Summary & {
  id: string;
  title: string;
  /** From the state's folder, with forward slashes. */
  path: string;
  /** Set where the guard withholds some of its text: the subjects that the person rules on. */
  held?: string[];
};

/** A file that cannot be read. It is left untouched, and work on the others goes on. */
export interface Problem {
  path: string;
  line: number;
  message: string;
}

export const describeProblem = ({ path, line, message }: Problem): string => `.agentstate/${path}:${line}: ${message}`;

export class UnreadableError extends UserError {
  constructor(readonly problem: Problem) {
    super("unreadable", describeProblem(problem), "Mend that file, then try again. It was left as it is.");
  }
}
