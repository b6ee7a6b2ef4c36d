// The one reader of what test runners, compilers and linters print. It takes a line at a time.
import { checksum } from "../ids.ts";
import { printable } from "../text.ts";
import type { ConsoleFindings, Finding, Follower, Format, Notes, Rule, ToolOutput } from "./findings.ts";
import { allFormats } from "./formats/all.ts";
import { isNoise } from "./message.ts";
import { splitPrefix } from "./prefixes.ts";

const MAX_LINE_LENGTH = 2000;
const MAX_PREFIXES = 500;
const RECENT_LINES = 12;
/** How far below a failure's name its details are looked for. */
const DETAIL_REACH = 60;
/** Past this many, repeated mentions of one failure are no longer told apart. */
const MAX_REMEMBERED = 50_000;

/** The state of reading one package's lines, which may be mixed with another's. */
interface Stream {
  rules: Rule[];
  finishers: (() => void)[];
  recent: string[];
  follower?: Follower;
  /** The failure that the coming lines explain. */
  explaining?: { finding: Finding; linesLeft: number };
}

export class ConsoleReader {
  /** In the order in which they were named. */
  readonly failures: Finding[] = [];
  /** It includes those past `maxFailures`, and leaves out forms that any script may print. */
  failureCount = 0;
  private readonly found: ConsoleFindings = { tools: [], failedFolders: [] };
  private readonly streams = new Map<string, Stream>();
  private readonly named = new Map<string, Finding | undefined>();
  /** Most lines match no rule, which one pattern can tell faster than all of them. */
  private anyRule?: RegExp;

  /** With `maxFailures` it keeps only that many and no passes, so its memory is fixed. */
  constructor(private readonly maxFailures?: number) {}

  /** Gives the line as a terminal would show it. */
  add(raw: string): string {
    const whole = printable(raw.slice(0, MAX_LINE_LENGTH)).trimEnd();
    // A progress bar redraws its line, and only the last drawing stays.
    const line = whole.slice(whole.lastIndexOf("\n") + 1);
    const { prefix, folder, text } = splitPrefix(line, (known) => this.streams.has(known));
    const stream = this.streamFor(prefix, folder);
    if (!text) return line;
    this.read(stream, text);
    if (stream.recent.push(text) > RECENT_LINES) stream.recent.shift();
    return line;
  }

  finish(): ConsoleFindings {
    for (const stream of this.streams.values()) {
      for (const finish of stream.finishers.splice(0)) finish();
    }
    return this.found;
  }

  private read(stream: Stream, text: string): void {
    const { follower, explaining } = stream;
    if (follower?.(text)) return;
    if (stream.follower === follower) stream.follower = undefined;
    if (this.anyRule?.test(text)) {
      for (const [pattern, read] of stream.rules) {
        const match = text.match(pattern);
        if (!match) continue;
        stream.explaining = undefined;
        const groups = match.slice(1).map((group) => group ?? "");
        if (read(groups, text) !== false) return;
        stream.explaining = explaining;
      }
    }
    if (explaining && explaining.linesLeft-- > 0 && !isNoise(text)) explaining.finding.details.push(text);
  }

  private streamFor(prefix: string, folder: string | undefined): Stream {
    const known = this.streams.get(prefix);
    if (known) return known;
    if (prefix && this.streams.size >= MAX_PREFIXES) return this.streamFor("", undefined);
    const stream: Stream = { rules: [], finishers: [], recent: [] };
    for (const format of allFormats()) {
      const { rules, finish } = format.start(this.notesFor(format, stream, prefix, folder));
      stream.rules.push(...rules);
      if (finish) stream.finishers.push(finish);
    }
    this.anyRule ??= new RegExp(`^(?:${stream.rules.map(([pattern]) => pattern.source.slice(1)).join("|")})`);
    this.streams.set(prefix, stream);
    return stream;
  }

  private notesFor(format: Format, stream: Stream, prefix: string, folder: string | undefined): Notes {
    let own: ToolOutput | undefined;
    const output = (): ToolOutput => {
      if (!own) {
        own = { format, folder, findings: [] };
        this.found.tools.push(own);
      }
      return own;
    };
    const keyOf = ({ name, file }: Omit<Finding, "details">): string =>
      checksum([prefix, format.tool, file, name].join("\n"));
    const explain = (finding: Finding): void => {
      stream.explaining = { finding, linesLeft: DETAIL_REACH };
    };

    const add: Notes["add"] = (given) => {
      const finding = { ...given, details: given.details ?? [] };
      const isFailure = finding.status === "failed" || finding.status === "error";
      const isCounted = isFailure && format.tool !== "script";
      const isKept = this.maxFailures === undefined || (isCounted && this.failures.length < this.maxFailures);
      if (isKept) output().findings.push(finding);
      if (isKept && isFailure && !given.details) explain(finding);
      if (isCounted) {
        this.failureCount++;
        if (isKept) this.failures.push(finding);
        if (this.named.size < MAX_REMEMBERED) this.named.set(keyOf(finding), isKept ? finding : undefined);
      }
      return finding;
    };

    return {
      add,
      mention: (given) => {
        const key = keyOf(given);
        if (!this.named.has(key)) return add(given);
        const finding = this.named.get(key);
        if (!finding) return { ...given, details: [] };
        // The later mention is the one that explains.
        finding.details = [];
        explain(finding);
        return finding;
      },
      addTotals({ passed, failed = 0, skipped = 0 }) {
        const before = output().totals;
        output().totals = {
          passed: passed === undefined ? before?.passed : passed + (before?.passed ?? 0),
          failed: failed + (before?.failed ?? 0),
          skipped: skipped + (before?.skipped ?? 0),
        };
      },
      addErrorTotal(count) {
        output().errorTotal = count + (output().errorTotal ?? 0);
      },
      stop(reason) {
        output().stopped ??= reason;
      },
      endEarly(reason) {
        output().endedEarly ??= reason;
      },
      follow(follower) {
        stream.follower = follower;
      },
      recentLines: () => stream.recent,
      command: this.found,
      keepsPasses: this.maxFailures === undefined,
      folder,
    };
  }
}

export function readConsole(output: string): ConsoleFindings {
  const reader = new ConsoleReader();
  for (const line of output.split("\n")) reader.add(line);
  return reader.finish();
}
