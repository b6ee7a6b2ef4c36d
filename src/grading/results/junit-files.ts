// Reads the JUnit XML files that a check wrote.
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { ifPresent } from "../../system/files.ts";
import { picomatch } from "../checks/picomatch.lib.ts";
import type { TestResult } from "./results.ts";
import { countTests, type ToolRun } from "./run.ts";
import { XMLParser } from "./xml.lib.ts";

/** Where Maven and Gradle write their reports unasked. */
export const BUILD_TOOL_REPORTS = "**/{target/{surefire,failsafe}-reports,build/test-results/**}/TEST-*.xml";

const TOOL = "JUnit XML";

interface XmlElement {
  attributes?: Record<string, string>;
  "#text"?: string;
  testsuites?: XmlElement[];
  testsuite?: XmlElement[];
  testcase?: XmlElement[];
  failure?: XmlElement[];
  error?: XmlElement[];
  skipped?: XmlElement[];
}

/** A time, by the file system's clock, that is later than that of every file written so far. */
export function markTime(scratch: string): bigint {
  const touch = (): bigint => {
    writeFileSync(join(scratch, "started"), "now");
    return statSync(join(scratch, "started"), { bigint: true }).ctimeNs;
  };
  const before = touch();
  let now = touch();
  while (now === before) now = touch();
  return now;
}

function* listFiles(checkout: string, folder: string): Generator<string> {
  for (const entry of readdirSync(join(checkout, folder), { withFileTypes: true })) {
    const path = posix.join(folder, entry.name);
    if (entry.isFile()) yield path;
    else if (entry.isDirectory() && entry.name !== ".git" && entry.name !== "node_modules")
      yield* listFiles(checkout, path);
  }
}

/** Reads the files that match a path or glob. One that was last changed before `since` is not this run's. */
export function readJunitFiles(checkout: string, pattern: string, since: bigint): ToolRun[] {
  const isFile = ifPresent(() => statSync(join(checkout, pattern)))?.isFile();
  const matches = picomatch(posix.normalize(pattern), { dot: true });
  const paths = isFile ? [pattern] : [...listFiles(checkout, "")].filter((path) => matches(path)).sort();
  return paths
    .filter((path) => statSync(join(checkout, path), { bigint: true }).ctimeNs >= since)
    .map((path) => parseJunit(readFileSync(join(checkout, path), "utf8"), path));
}

export function parseJunit(xml: string, path: string): ToolRun {
  const run: ToolRun = { tool: TOOL, tests: [], errors: [], listsEveryTest: false };
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: "",
    attributesGroupName: "attributes",
    alwaysCreateTextNode: true,
    parseTagValue: false,
    htmlEntities: true,
    isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
  });
  let root: XmlElement;
  try {
    root = parser.parse(xml, true);
  } catch (error) {
    return { ...run, whyIncomplete: `${path} is not well-formed XML: ${(error as Error).message}` };
  }
  if (!root.testsuites && !root.testsuite) return { ...run, whyIncomplete: `${path} holds no <testsuite>.` };
  readSuite(root, [], run);
  const counts = countTests(run.tests);
  const outermost = root.testsuites?.flatMap((all) => all.testsuite ?? []) ?? root.testsuite ?? [];
  let declared = 0;
  for (const { attributes } of outermost)
    declared += Number(attributes?.failures ?? 0) + Number(attributes?.errors ?? 0);
  if (declared > counts.failed + run.errors.length) {
    run.whyIncomplete = `${path} counts more failures than it names.`;
  }
  return { ...run, counts, listsEveryTest: true };
}

function readSuite(suite: XmlElement, titles: string[], run: ToolRun): void {
  for (const all of suite.testsuites ?? []) readSuite(all, titles, run);
  for (const inner of suite.testsuite ?? []) readSuite(inner, [...titles, inner.attributes?.name ?? ""], run);
  for (const test of suite.testcase ?? []) run.tests.push(readTestCase(test, titles, suite.attributes?.file));
  const message = describeFaults(suite);
  if (message !== undefined) run.errors.push({ name: titles.join(" > "), message });
}

function readTestCase(test: XmlElement, titles: string[], suiteFile: string | undefined): TestResult {
  const { name = "", classname, file = suiteFile, status } = test.attributes ?? {};
  const message = describeFaults(test);
  const isSkipped = test.skipped !== undefined || status === "notrun" || status === "disabled";
  // JUnit numbers the cases of a parameterized test, as `adds(int)[2]` or `[2] 1, 2`.
  const title = name.replace(/\[\d+\]$|^\[\d+\] /, "");
  const owner = classname ?? titles.at(-1);
  return {
    name: owner && !title.startsWith(owner) ? `${owner} > ${title}` : title,
    file,
    status: message !== undefined ? "failed" : isSkipped ? "skipped" : "passed",
    message,
  };
}

function describeFaults({ failure = [], error = [] }: XmlElement): string | undefined {
  const messages = [...failure, ...error].map((fault) => {
    const summary = fault.attributes?.message ?? "";
    const text = fault["#text"] ?? "";
    return text.includes(summary) ? text : `${summary}\n${text}`;
  });
  return messages.length > 0 ? messages.join("\n") : undefined;
}
