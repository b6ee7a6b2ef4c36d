// Tells the tests from the code, so that the two can be taken from different trees.

const TEST_PATHS = [
  /(?:^|\/)(?:tests?|specs?|e2e|testdata|fixtures|goldens?|__(?:tests|snapshots|mocks|fixtures)__)\//i,
  /(?:^|\/)(?:test[_-][^/]*|tests?|conftest)\.\w+$/,
  /[._-](?:tests?|spec|test-d|cy)\.\w+$/,
  /Tests?\.(?:java|kt|cs|swift|php)$|\.Tests?\//,
  /\.(?:snap|bats|golden)$/,
];
const DOCUMENT = /(?:^|\/)(?:README[^/]*|\.gitkeep)$|^specs?\/.*\.md$|^\.github\//i;

export function isTestFile(path: string): boolean {
  return TEST_PATHS.some((pattern) => pattern.test(path)) && !DOCUMENT.test(path);
}

/** Rust keeps unit tests in a module of the source file. Formatted code closes it with a brace in the first column. */
const RUST_TEST_MODULE = /^#\[cfg\(test\)\]\s*(?:#\[.*\]\s*)*(?:pub(?:\(\w+\))? )?mod \w+ \{\r?$[\s\S]*?^\}\r?$\n?/gm;

export const mayHoldInlineTests = (path: string): boolean => path.endsWith(".rs");

export function inlineTestsIn(source: string): string {
  return source.match(RUST_TEST_MODULE)?.join("") ?? "";
}

/** The source with other inline tests in place of its own. */
export function replaceInlineTests(source: string, tests: string): string {
  let replacement = tests;
  const replaced = source.replace(RUST_TEST_MODULE, () => {
    const text = replacement;
    replacement = "";
    return text;
  });
  return replacement ? `${replaced}\n${replacement}` : replaced;
}
