// Programs that run several packages' scripts at once put the package's name before each line.

export interface PrefixedLine {
  /** Empty for a line that has none. */
  prefix: string;
  folder?: string;
  text: string;
}

const PNPM = /^([\w@.][\w@./-]*) ([\w:-]+)(:(?: |$)|\$ )/;
const USUAL_SCRIPT = /^(?:(?:pre|post)?test|lint|build|check|type-?check)/;
const OTHERS = new RegExp(
  [
    /^@?[\w/-]+:(?:test|lint|build|check|type-?check)[\w:-]*:(?: |$)/, // turbo
    /^\[(?:\d+|(?:test|lint|build|check|type-?check)[\w:-]* *)\](?: |$)/, // concurrently, npm-run-all
    /^[a-z][\w.-]*[-_]\d+ +\|(?: |$)/, // Docker Compose
  ]
    .map((pattern) => pattern.source)
    .join("|"),
);

/** `isKnown` says whether a prefix has been seen before. */
export function splitPrefix(line: string, isKnown: (prefix: string) => boolean): PrefixedLine {
  const [whole, folder, script = "", mark] = line.match(PNPM) ?? [];
  if (whole && folder !== "FAIL" && folder !== "FAILED" && folder !== "ERROR") {
    const prefix = `${folder} ${script}`;
    const announcesScript = mark === "$ ";
    if (announcesScript || isKnown(prefix) || (USUAL_SCRIPT.test(script) && folder?.includes("/"))) {
      return {
        prefix,
        folder: folder === "." ? undefined : folder,
        text: announcesScript ? "" : line.slice(whole.length),
      };
    }
  }
  const [prefix = ""] = line.match(OTHERS) ?? [];
  return { prefix: prefix.trimEnd(), text: line.slice(prefix.length) };
}
