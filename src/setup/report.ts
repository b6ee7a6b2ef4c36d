import { relative } from "node:path";
import type { Location } from "../store/location.ts";
import type { Settlement } from "./installation.ts";
import { isChange } from "./placing/apply.ts";
import type { FileEdit } from "./placing/plan.ts";

/** What `init` and `uninstall` have to say, a sentence each. */
export interface Report {
  changes: string[];
  /** What could not be done, and its cure. */
  warnings: string[];
}

export const shownPath = ({ project }: Location, file: string): string => relative(project.root, file);

export function reportEdits(location: Location, { edits, warnings }: Settlement): Report {
  const verb = ({ before, after }: FileEdit): string =>
    before === null ? "Wrote" : after === null ? "Removed" : "Edited";
  const cure = ({ needsConsent, purpose = "change it all the same" }: FileEdit): string =>
    needsConsent ? `To ${purpose}, run \`agentstate init --edit-shared\`.` : "Mend it, then run this again.";
  return {
    changes: edits.filter(isChange).map((edit) => `${verb(edit)} ${shownPath(location, edit.file)}`),
    warnings: edits
      .filter(({ refusal }) => refusal)
      .map((edit) => `${shownPath(location, edit.file)} was left alone: ${edit.refusal}. ${cure(edit)}`)
      .concat(warnings),
  };
}
