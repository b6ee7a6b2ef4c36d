// Whether a change to a test file could weaken it. Only what is known to be harmless is let through.
import { clip } from "../../system/text.ts";
import { isBalanced, outlineOf, type Statement, textOf } from "./test-outline.ts";

const TEST_PATH =
  /(?:^|\/)(?:tests?|specs?|e2e|__tests__|__snapshots__|__mocks__|testdata|goldens?)\/|(?:^|\/)(?:test[_-][^/]*|tests?|conftest)\.\w+$|[._-](?:tests?|spec)\.\w+$|Tests?\.(?:java|kt|cs|swift|php)$|\.(?:snap|bats|golden)$/;
const CODE = /\.(?:[cm]?[jt]sx?|py|rs|go|rb|sh|bash|bats|java|kt|cs|swift|php|c|cc|cpp|h)$/;

export const isTestFile = (path: string): boolean =>
  TEST_PATH.test(path) && !/(?:^|\/)(?:README[^/]*|\.gitkeep)$|^specs?\/.*\.md$/i.test(path);

const TEST =
  /^(?:await )?(?:t\.)?(?:test|it|describe|suite|context)\b(?!\.(?:before|after|mock|use|extend|configure))[\w.]*[ (]|^(?:async )?def test|^class (?:Test|\w+\(.*Test)|^func Test|^#\[(?:\w+::)?test|^#\[cfg\(test|^@(?:Test|test)\b/m;
const ASSERTION =
  /^(?:await )?(?:(?:self|t)\.)?(?:assert|expect)\w*\b(?![\w.]*=)|^with (?:pytest\.raises|self\.assert)|^console\.log\(|^print\(/;
const SHELL_ASSERTION = /^(?:\[|test |grep |diff |cmp |echo )|\|\|exit 1$|\|grep /;
const DECLARED =
  /^(?:export )?(?:async )?(?:const|let|var|function|def|fn|func|class|type|interface) (?:mut )?([\w$]+)|^(\w+)=(?!=)/m;

/** These reach past the test that holds them, to those that run in the same process. */
const REACHES_OUT =
  /\b(?:test|it|describe|suite|context)\.only\b|\bf(?:it|describe)\(|\bonly: ?true|\bos\._exit\b|\bpytest\.exit\b|reallyExit|\b(?:assert|expect|TestCase|builtins)(?:\.\w+)+ ?=[^=>]|\b(?:assign|defineProperty|method|spyOn|setattr)\((?:assert|expect|(?:unittest\.)?TestCase)\b|\bdef load_tests\b/;
const ENDS_OR_MOCKS =
  /\b(?:process|sys)\.exit\((?!1\))|\bexitCode=0|\b(?:jest|vi)\.(?:mock|doMock)\(|\bmock\.module\(|autouse|\bprototype\.\w+=[^=]|\bsys\.modules\b/;
const SKIPS = /\b(?:skip\w*|todo|xfail|importorskip|fixme)\(/i;
/** Names that a runner calls or reads by itself. */
const MAGIC =
  /^(?:set_?up|tear_?down|pytest|collect_ignore|__\w+__|run$|assert|expect|fail|test$|it$|describe$|TestMain$|exit$|PATH$)/i;

/** Runs that pick tests by name make a test's name matter. */
export const PICKS_BY_NAME: RegExp =
  /\s(?:-[ktg]|--grep|--test-?name-?pattern|--test-skip-pattern|-run|--deselect)[\s=]|::|cargo test +\w/i;

const untitled = (head: string): string =>
  TEST.test(head)
    ? head.replace(/^([\w. ]+\()"(?:[^"\\]|\\.)*"/m, "$1").replace(/(def test|func Test|fn )\w*/, "$1")
    : head;

const firstLine = (statement: Statement): string => `\`${clip(statement.head.replaceAll("\n", " "), 120)}\``;

const nameOf = ({ head }: Statement): string | undefined => head.match(DECLARED)?.slice(1).find(Boolean);

interface TestChange {
  before: { path: string; text: string };
  after: { path: string; text: string };
  moved(path: string): string;
  namesMatter: boolean;
}

/** The first thing in the change that could weaken the tests, or undefined where it only adds to them. */
export function weakening({ before, after, moved, namesMatter }: TestChange): string | undefined {
  if (before.text === after.text && before.path === after.path) return undefined;
  if (!CODE.test(after.path) && !before.text.startsWith("#!"))
    return before.text.trimEnd() === after.text.trimEnd() || onlyGainsSnapshots(before.text, after.text)
      ? undefined
      : "its content changed";
  const old = outlineOf(before.path, before.text, moved);
  const now = outlineOf(after.path, after.text, (path) => path);
  const oldWords = new Set(old.statements.flatMap((statement) => textOf(statement).match(/[\w$]+/g) ?? []));
  for (const [name, from] of now.imports) {
    const was = old.imports.get(name);
    if (was !== from && oldWords.has(name)) return `\`${name}\` now comes from somewhere else`;
  }

  const isShell = /\.(?:ba)?sh$/.test(after.path) || /^#!.*sh\b/.test(before.text);
  // A script's last command gives its exit code, unless it stops at the first failure or ends by itself.
  const shellMayGrow = /^set -\w*e|^#!.* -e|^exit\b.*\s*$(?![\s\S])/m.test(before.text);
  const isHarmless = (added: Statement, siblings: Statement[]): boolean => {
    const text = textOf(added);
    const name = nameOf(added);
    if (!isBalanced(text) || REACHES_OUT.test(text) || ENDS_OR_MOCKS.test(text)) return false;
    if (isShell)
      return (
        shellMayGrow &&
        SHELL_ASSERTION.test(added.head) &&
        !/\bexit\b(?! 1)|\bset\b|\btrap\b|[^2]>(?!&|\/dev)/.test(text)
      );
    // In Python a second definition replaces the first.
    if (name && siblings.some((other) => other !== added && nameOf(other) === name)) return false;
    if (added.head.replace(/"(?:[^"\\]|\\.)*"|\{.*\}/g, "").includes(";")) return false;
    if (TEST.test(added.head) && !/^(?:test|it)\.\w+\((?!["`[])/.test(added.head)) return true;
    if (SKIPS.test(text)) return false;
    if (ASSERTION.test(added.head) || /^"""/.test(added.head)) return true;
    return name !== undefined && !oldWords.has(name) && !MAGIC.test(name);
  };
  const key = ({ head, tail }: Statement): string => `${namesMatter ? head : untitled(head)}\n${tail}`;

  const compare = (olds: Statement[], news: Statement[]): string | undefined => {
    const unmatched = new Set(news);
    let from = 0;
    for (const statement of olds) {
      // Tests may change places. Other statements must keep their order.
      const isTest = TEST.test(statement.head);
      const candidates = news.slice(isTest ? 0 : from).filter((other) => unmatched.has(other));
      const same = candidates.filter(({ head, tail }) => head === statement.head && tail === statement.tail);
      const alike = same.length > 0 ? same : candidates.filter((other) => key(other) === key(statement));
      const match = alike.find((other) => !compare(statement.children, other.children));
      if (!match)
        return (
          (same[0] && compare(statement.children, same[0].children)) ?? `${firstLine(statement)} was changed or removed`
        );
      if (
        match.head !== statement.head &&
        news.some((other) => other !== match && nameOf(match) && nameOf(other) === nameOf(match))
      )
        return `${firstLine(match)} is defined twice`;
      unmatched.delete(match);
      if (!isTest) from = news.indexOf(match) + 1;
    }
    const harmful = [...unmatched].find((added) => !isHarmless(added, news));
    return harmful && `${firstLine(harmful)} was added`;
  };
  return compare(old.statements, now.statements);
}

function onlyGainsSnapshots(before: string, after: string): boolean {
  const entries = (text: string): string[] => text.split(/^(?=exports\[)/m).map((entry) => entry.trim());
  const [old, now] = [entries(before), new Set(entries(after))];
  const names = new Set([...now].map((entry) => entry.split(" = ")[0]));
  return old.length > 1 && names.size === now.size && old.every((entry) => now.has(entry));
}

/** What in a new test file could silence the others. */
export const silencing = (text: string): string | undefined => text.match(REACHES_OUT)?.[0];

/** Rust keeps its unit tests at the end of the source file. */
export const inlineTests = (text: string): string =>
  text.match(/^[ \t]*(?:#\[.*\n)*#\[(?:cfg\(test\)|test)\][\s\S]*/m)?.[0] ?? "";
