// Reads commits with their changes, and writes copies of them that no ref points to.
import { gitBytes } from "../system/git.ts";
import { historyArgs, historyGit, readObjects } from "./history.ts";
import type { Location } from "./location.ts";

export interface Commit {
  id: string;
  parents: string[];
  /** Its `author` and `committer` lines, one byte a character. */
  signatures: string;
  message: string;
}

/** One file's object before and after; undefined where it does not exist. */
export interface BlobChange {
  path: string;
  /** The path as git has it, one byte a character. It need not be UTF-8. */
  rawPath: string;
  mode: string;
  before?: string;
  after?: string;
}

/** A change to make in a copy. `content` takes the place of the object `after`. */
export type CopiedChange = BlobChange & { content?: Buffer };

/** The commits that `git rev-list` gives for `revisions`, with parents before their children. */
export async function readCommits(location: Location, revisions: string[]): Promise<Commit[]> {
  const order = ["--reverse", "--topo-order", "--ignore-missing"];
  const ids = (await historyGit(location, ["rev-list", ...order, ...revisions, "--"])).split("\n").filter(Boolean);
  const objects = await readObjects(location, ids);
  return ids.map((id, index) => {
    const object = objects[index] as Buffer;
    const headerEnd = object.includes("\n\n") ? object.indexOf("\n\n") : object.length;
    const header = object.toString("latin1", 0, headerEnd).split("\n");
    return {
      id,
      parents: header.filter((line) => line.startsWith("parent ")).map((line) => line.slice("parent ".length)),
      signatures: header.filter((line) => /^(?:author|committer) /.test(line)).join("\n"),
      message: object.toString("utf8", headerEnd + 2),
    };
  });
}

/** By commit, how it differs from the parent that is given with it. A first commit has none. */
export async function readChanges(
  location: Location,
  pairs: { id: string; parent?: string }[],
): Promise<Map<string, BlobChange[]>> {
  const input = pairs.map(({ id, parent }) => (parent ? `${id} ${parent}\n` : `${id}\n`)).join("");
  const args = ["diff-tree", "--stdin", "--root", "-r", "-z", "--no-renames", "--ignore-submodules=none"];
  const output = await gitBytes(historyArgs(location, args), { cwd: location.folder, input });
  const fields = output.toString("latin1").split("\0").values();
  const present = (id = ""): string | undefined => (/[^0]/.test(id) ? id : undefined);
  const byCommit = new Map<string, BlobChange[]>();
  let changes: BlobChange[] = [];
  for (const field of fields) {
    if (!field.startsWith(":")) {
      changes = [];
      byCommit.set(field, changes);
      continue;
    }
    const [, mode = "", before, after] = field.split(" ");
    const rawPath = String(fields.next().value);
    const path = Buffer.from(rawPath, "latin1").toString();
    changes.push({ path, rawPath, mode, before: present(before), after: present(after) });
  }
  return byCommit;
}

const quotePath = (rawPath: string): string =>
  `"${rawPath.replace(/[^\w ./-]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`)}"`;

const dataCommand = (bytes: Buffer): string => `data ${bytes.length}\n${bytes.toString("latin1")}\n`;

function changeCommand({ rawPath, mode, after, content }: CopiedChange): string {
  if (!after) return `D ${quotePath(rawPath)}\n`;
  if (!content) return `M ${mode} ${after} ${quotePath(rawPath)}\n`;
  return `M ${mode} inline ${quotePath(rawPath)}\n${dataCommand(content)}`;
}

/** `git fast-import` needs a branch's name. It is left empty, and so is never written. */
const SCRATCH_REF = "refs/copying/head";

/** Collects commits for one run of `git fast-import`. Until `flush`, a commit is known by a mark such as `:1`. */
export class CommitCopier {
  private commands: string[] = [];
  private readonly ids: string[] = [];

  constructor(private readonly location: Location) {}

  /** Adds a commit that applies `changes` to the first of its parents, which are ids or marks. Gives its mark. */
  add({ parents, signatures, message }: Omit<Commit, "id">, changes: CopiedChange[]): string {
    const mark = `:${this.ids.length + this.commands.length + 1}`;
    // Removals come first, since a file may take the name of a folder.
    const ordered = [...changes.filter(({ after }) => !after), ...changes.filter(({ after }) => after)];
    const lines = [
      `reset ${SCRATCH_REF}\ncommit ${SCRATCH_REF}\nmark ${mark}\n${signatures}\n`,
      dataCommand(Buffer.from(message)),
      ...parents.map((parent, index) => `${index === 0 ? "from" : "merge"} ${this.resolve(parent)}\n`),
      ...ordered.map(changeCommand),
      `\nget-mark ${mark}\n`,
    ];
    this.commands.push(lines.join(""));
    return mark;
  }

  /** Writes the commits that have been added. */
  async flush(): Promise<void> {
    if (this.commands.length === 0) return;
    const input = Buffer.from(`${this.commands.join("")}reset ${SCRATCH_REF}\n\n`, "latin1");
    const output = await historyGit(this.location, ["fast-import", "--quiet", "--date-format=raw-permissive"], {
      input,
    });
    for (const id of output.split("\n")) this.ids.push(id);
    this.commands = [];
  }

  /** The id for a mark that has been written. Anything else is given back as it is. */
  resolve(name: string): string {
    return (name.startsWith(":") && this.ids[Number(name.slice(1)) - 1]) || name;
  }
}
