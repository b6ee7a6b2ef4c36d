// The words that task lists use. All are compared through `plain`, so `depends_on` is `dependsOn` is `Depends On`.
import type { StoredStatus } from "../records/task.ts";

export const plain = (word: string): string =>
  /^[a-z]*$/.test(word)
    ? word
    : word
        .normalize("NFKC")
        .toLowerCase()
        .replace(/[^\p{L}\p{N}]/gu, "");

const words = (text: string): string[] => text.split(/\s+/);

/** For each part of a task, the keys that can hold it, the likeliest first. */
export const KEYS = {
  id: words("id taskid featureid storyid testid key number"),
  title: words("title name feature task story subject summary content text test description desc"),
  description: words("description desc body"),
  status: words("status state"),
  finished: words("passes passed passing pass done completed complete implemented finished checked"),
  priority: words("priority"),
  created: words("createdat createddate created"),
  criteria: words("acceptancecriteria acceptance criteria successcriteria steps teststeps teststrategy verification"),
  after: words("dependencies dependson depends deps blockedby after requires prerequisites"),
  parent: words("parent parentid parenttaskid"),
  subtasks: words("subtasks children subfeatures"),
} satisfies Record<string, string[]>;

/** Text that the builder needs, and its heading in the task's body. */
export const PROSE: Record<string, string> = {
  details: "Details",
  design: "Design",
  notes: "Notes",
  evidence: "Evidence",
  closereason: "Why it was closed",
};

/** Names of keys and files that hold tasks. */
export const LIST_NAME = /task|feature|stories|issues|todo|tests|testcases|testresults|backlog|requirements|^prd/;

/** Keys that only wrap a list. `master` is what Task Master calls a file that had no tags. */
export const WRAPPERS: string[] = words("master data items results list phases categories");

const STATUSES: Record<StoredStatus, string[]> = {
  todo: words("todo open pending new notstarted planned backlog ready fail failed failing incomplete false no 0"),
  doing: words("doing inprogress started wip active hooked review inreview partial"),
  blocked: words("blocked deferred onhold waiting paused draft"),
  done: words(
    "done closed complete completed finished pass passes passed passing implemented verified accepted resolved shipped true yes 1",
  ),
  dropped: words("dropped cancelled canceled wontfix wontdo skipped obsolete archived"),
};

const STATUS_BY_WORD = new Map(
  Object.entries(STATUSES).flatMap(([status, names]) => names.map((name) => [name, status as StoredStatus] as const)),
);

/** Any value as text, with nothing of it lost. */
export const spelled = (value: unknown): string => (typeof value === "object" ? JSON.stringify(value) : String(value));

export const statusOf = (word: unknown): StoredStatus | undefined =>
  typeof word === "object"
    ? undefined
    : STATUS_BY_WORD.get(plain(String(word)) || (/[✅✓✔☑]/.test(String(word)) ? "done" : ""));

const PRIORITIES = [/critical|urgent|highest/, /high/, /medium|normal/, /low/];

export function priorityOf(value: unknown): number | undefined {
  if (typeof value === "object") return undefined;
  const word = String(value).trim().toLowerCase();
  const rank = Number(word.match(/^p?(\d{1,6})$/)?.[1] ?? PRIORITIES.findIndex((name) => name.test(word)));
  return rank < 0 ? undefined : rank;
}

/** The types of link, in beads, that hold a task back. */
export const BLOCKING_LINKS: string[] = words("blocks conditionalblocks waitsfor");
