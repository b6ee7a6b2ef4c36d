// A test file as a tree of statements, by indentation. That needs no parser for each language, and whatever it
// misreads looks like a change, which the evaluator is then asked about.
import { posix } from "node:path";

export interface Statement {
  /** Its first line, with any decorators above it. */
  head: string;
  children: Statement[];
  /** The lines that close it. */
  tail: string;
}

interface TestOutline {
  statements: Statement[];
  /** Where each imported name comes from. An import that binds nothing is under its own text. */
  imports: Map<string, string>;
}

const JS_IMPORT =
  /^(?:import\s+(?:type\s+)?([\w$*{},\s]{1,2000}?)\s+from\s*["']([^"'\n]+)["']|(?:const|let|var)\s+([\w${},:\s]{1,2000}?)\s*=\s*require\(["']([^"'\n]+)["']\));?[ \t]*$/gm;
const PYTHON_IMPORT = /^(?:from ([\w.]+) )?import (\([\w\s,]+\)|[\w., ]+)[ \t]*(?:#.*)?$/gm;
const DECORATOR = /^(?:@|#\[)/;
const CLOSER = /^(?:[)\]}]|(?:end|fi|done|esac)\b)/;

/** Quotes, spacing and semicolons are a formatter's business, outside strings. */
const tidy = (line: string): string =>
  line
    .trim()
    .replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\s*([^\w\s"'])\s*|\s+/g, (match, mark?: string) =>
      /^["']/.test(match) ? `"${match.slice(1, -1)}"` : (mark ?? " "),
    )
    .replace(/[;,]$/, "");

/** `moved` gives a file's present path, so that an import which follows a moved file is the same import. */
export function outlineOf(path: string, source: string, moved: (path: string) => string): TestOutline {
  const imports = new Map<string, string>();
  const bind = (names: string, from: string): string => {
    for (const name of names.split(/[{}(),]/).map((part) => part.trim().replace(/\s+/g, " ")))
      if (name) imports.set(name.split(/ as |: ?/).at(-1) ?? name, `${from} ${name}`);
    return "";
  };
  const resolved = (from: string): string =>
    from.startsWith(".") ? moved(posix.join(posix.dirname(path), from)) : from.replace(/^node:/, "");
  const text = source.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  const isPython = path.endsWith(".py");
  const rest = isPython
    ? text.replace(PYTHON_IMPORT, (_, from = "", names) => bind(names, from))
    : text.replace(JS_IMPORT, (_, a, b, c, d) => bind(a ?? c, resolved(b ?? d)));
  const comment = /\.(?:py|sh|bash|bats|rb)$|^[^.]*$/.test(posix.basename(path))
    ? /^#(?!!)/
    : /^\/\/(?!\s*(?:@|go:|\+build))/;
  return { statements: statementsIn(rest, comment), imports };
}

function statementsIn(text: string, comment: RegExp): Statement[] {
  const root: Statement = { head: "", children: [], tail: "" };
  const open = [{ depth: -1, statement: root }];
  let decorators = "";
  for (const raw of text.split("\n")) {
    const line = tidy(raw);
    if (!line || comment.test(line) || /^\/\*(?:(?!\*\/).)*\*\/$/.test(line)) continue;
    if (decorators && (DECORATOR.test(line) || !isBalanced(decorators))) {
      decorators += `${line}\n`;
      continue;
    }
    const depth = raw.search(/\S/);
    const closes = CLOSER.test(line);
    while ((open.at(-1)?.depth ?? -1) >= depth + Number(closes)) open.pop();
    const top = open.at(-1) ?? { depth: -1, statement: root };
    if (closes && top.depth === depth) {
      // What follows a line such as `}, () => {` belongs to the same statement, in its place.
      if (/[{([:]$/.test(line)) top.statement.children.push({ head: line, children: [], tail: "" });
      else top.statement.tail += line;
    } else if (DECORATOR.test(line)) decorators = `${line}\n`;
    else {
      const statement = { head: decorators + line, children: [], tail: "" };
      decorators = "";
      top.statement.children.push(statement);
      open.push({ depth, statement });
    }
  }
  if (decorators) root.children.push({ head: decorators, children: [], tail: "" });
  return root.children;
}

export const textOf = ({ head, children, tail }: Statement): string =>
  [head, ...children.map(textOf), tail].filter(Boolean).join("\n");

/** Whether the text closes every bracket, comment and string that it opens, and so can swallow no other code. */
export function isBalanced(text: string): boolean {
  const code = text.replace(/"""[\s\S]*?"""|`[^`]*`|"(?:[^"\\\n]|\\.)*"|\/\*[\s\S]*?\*\/|\\./g, (match) =>
    match === '""' ? match : "",
  );
  let depth = 0;
  for (const character of code) {
    depth += Number("([{".includes(character)) - Number(")]}".includes(character));
    if (depth < 0) return false;
  }
  return depth === 0 && !/`|\/\*|\*\/|"""/.test(code);
}
