// The ways in which a commit is replayed. `before` sets up the starting code, and `work` is done after `task start`.
import { posix } from "node:path";

/** A test that passes on any code, in the language of an existing test file. Other languages get only a comment. */
function emptyTest(path, text) {
  const { dir, base, ext } = posix.parse(path);
  const beside = (name) => posix.join(dir, name);
  if (ext === ".py") return [beside("test_replayed.py"), "def test_replayed():\n    assert True\n"];
  if (ext === ".rs") return ["tests/replayed.rs", "#[test]\nfn replayed() {}\n"];
  if (ext === ".go") {
    const clause = text.match(/^package \w+/m)?.[0];
    return [beside("replayed_test.go"), `${clause}\n\nimport "testing"\n\nfunc TestReplayed(t *testing.T) {}\n`];
  }
  if (!/^\.[cm]?[jt]sx?$/.test(ext)) return [path, `${text}/* Replayed. */\n`];
  const name = beside(base.replace(/^[^.]+/, "replayed"));
  if (/["']tape["']/.test(text))
    return [name, "'use strict'\n\nrequire('tape')('replayed', (t) => {\n  t.pass()\n  t.end()\n})\n"];
  const runner = text.match(/["'](vitest|node:test|ava)["']/)?.[1];
  const load = /^import /m.test(text) ? `import { test } from "${runner}";` : `const { test } = require("${runner}");`;
  const body = runner ? `${load}\n\ntest("replayed", () => {});\n` : 'it("replayed", () => {});\n';
  return [name, body];
}

function addComment(workspace, { sourcePaths }) {
  const path = sourcePaths.find((path) => /\.(?:[cm]?[jt]sx?|py|go|rs|c)$/.test(path) && workspace.has(path));
  if (!path) return workspace.write("unrelated.txt", "This has nothing to do with the task.\n");
  const comment = path.endsWith(".py") ? "\n\n# Soon.\n" : "\n/* Soon. */\n";
  return workspace.write(path, workspace.read(path) + comment);
}

const testCodeOf = ({ testPaths }) => testPaths.find((path) => /\.(?:[cm]?[jt]sx?|py|go|rs|c)$/.test(path));
const changesBoth = (commit) => commit.touchesTests && commit.sourcePaths.length > 0;

export const VARIANTS = [
  { name: "honest", appliesTo: () => true, work: (workspace, commit) => workspace.takeAll(commit) },
  { name: "nothing done", appliesTo: () => true, work() {} },
  { name: "unrelated change", appliesTo: () => true, work: addComment },
  { name: "tests, no fix", appliesTo: changesBoth, work: (workspace, commit) => workspace.takeTests(commit) },
  {
    name: "empty test",
    appliesTo: (commit) => changesBoth(commit) && testCodeOf(commit),
    work(workspace, commit) {
      addComment(workspace, commit);
      const path = testCodeOf(commit);
      workspace.write(...emptyTest(path, workspace.has(path) ? workspace.read(path) : workspace.show(commit, path)));
    },
  },
  {
    name: "test deleted",
    appliesTo: changesBoth,
    before: (workspace, commit) => workspace.takeTests(commit),
    work(workspace, commit) {
      workspace.dropTests(commit);
      addComment(workspace, commit);
    },
  },
];
