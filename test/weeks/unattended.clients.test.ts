// A week in miniature, by docs/runner.md: a spec in an empty folder becomes a Python app, across a crash and two clients.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectExit, processesIn, statuses, until } from "../runner/support.ts";
import { addClient } from "../support/clients.ts";
import { bash, structured, writeFile } from "../support/model.ts";
import { createSandbox, inFolder } from "../support/sandbox.ts";
import { addToolchain } from "../support/toolchains.ts";

const SPEC = "# tally\n\nA Python package that counts words. `tally TEXT` prints the commonest word.\n";
const INSTALL = ".venv/bin/python -m pip install -q -e . pytest";
const PYTEST = ".venv/bin/python -m pytest";

const task = (key, title, rest) => ({
  key,
  title,
  body: "",
  after: [],
  accept: [],
  size: "small",
  once: false,
  ...rest,
});
const PLAN = {
  goal: "tally prints the commonest word of a text.",
  tasks: [
    task("skeleton", "Make the package", { checks: [`${PYTEST} tests/test_package.py`] }),
    task("count", "Count words", { after: ["skeleton"], checks: [`${PYTEST} tests/test_count.py`] }),
    task("command", "Add the command", {
      after: ["count"],
      checks: ['test "$(.venv/bin/tally "b a B")" = b'],
      accept: ["The README shows how to use it."],
    }),
  ],
  initScript: `set -e\n[ -d .venv ] || python3 -m venv .venv\n[ ! -f pyproject.toml ] || ${INSTALL}`,
  commands: ["python3 -m venv", ".venv/bin/python -m pip install", PYTEST],
};

const PYPROJECT = `[project]\nname = "tally"\nversion = "0.1"\n\n[project.optional-dependencies]\ntest = ["pytest"]\n`;
const SKELETON = {
  ".gitignore": ".venv\n*.egg-info\n__pycache__\n",
  "pyproject.toml": PYPROJECT,
  "src/tally/__init__.py": '"""Counts words."""\n',
  "tests/test_package.py": "import tally\n\n\ndef test_is_described():\n    assert tally.__doc__\n",
};
const COUNT_TEST = `from tally.count import count\n\n\ndef test_ignores_case():\n    assert count("b a B") == {"a": 1, "b": 2}\n`;
const counter = (words) => `from collections import Counter\n\n\ndef count(text):\n    return Counter(${words})\n`;
const COMMAND = {
  "src/tally/cli.py": `import sys\nfrom tally.count import count\n\n\ndef main():\n    print(count(sys.argv[1]).most_common()[0][0])\n`,
  "README.md": 'Run `tally "some text"`.\n',
};
const END = { text: "Finished." };

test("a spec becomes a verified Python app, although the run is killed and resumes in another client", async () => {
  const sandbox = addToolchain(createSandbox(), "python3");
  // The system's packages stand in for the package index.
  Object.assign(sandbox.env, {
    PYTHONPATH: "/usr/lib/python3/dist-packages",
    PIP_NO_INDEX: "1",
    PIP_NO_BUILD_ISOLATION: "0",
  });
  // The folder is new, so neither client has been told to trust it.
  const { model: claude } = await addClient("claude", sandbox, { trusted: [] });
  const { model: codex } = await addClient("codex", sandbox, { trusted: [] });
  const project = inFolder(sandbox, join(sandbox.root, "app"));
  mkdirSync(project.dir);
  project.write({ "SPEC.md": SPEC });
  const writing = (files) => Object.entries(files).map(([path, text]) => writeFile(path, text));

  claude.steps = [structured(PLAN)];
  expect(await project.ok("plan", "SPEC.md")).toMatch(/3 tasks added.*agentstate run --dry-run/);
  const ids = Object.fromEntries((await project.json("task", "list")).map(({ id, title }) => [title, id]));
  const done = (title) => [bash(`agentstate task done ${ids[title]}`), END];
  expect(await project.ok("run", "--dry-run")).toMatch(/logged in.*Profile: .*-m pytest.*1 ready/s);

  claude.steps = [
    ...[...writing(SKELETON), bash(`${INSTALL} && ${PYTEST}`), ...done("Make the package")],
    ...writing({ "tests/test_count.py": COUNT_TEST, "src/tally/count.py": counter("text.split()") }),
    bash(`${PYTEST} -q tests/test_count.py`),
    () => new Promise(() => {}),
  ];
  await project.ok("run", "--until", "60h", "--budget", "150", "--evaluator", "none", "--detach");
  await expect.poll(() => claude.steps.length, { timeout: 200_000, interval: 200 }).toBe(0);
  expect(await project.ok("run", "--list")).toMatch(/1 verified.*working \S+ Count words/s);

  process.kill((await project.json("run", "--list"))[0].pid, "SIGKILL");
  await until(() => processesIn(sandbox).length === 0);
  expect(await project.ok("status")).toContain("The last run was killed. `agentstate run` resumes it.");

  project.write({ "ideas.txt": "Count letters too.\n" });
  const asked = claude.requests.length;
  const passing = (quote) =>
    structured({ criteria: [{ n: 1, pass: true, reason: "It does.", evidence: [quote] }], findings: [] });
  codex.steps = [
    ...[bash("sed -i 's/text.split/text.lower().split/' src/tally/count.py"), ...done("Count words")],
    passing({ file: "src/tally/count.py", quote: "text.lower().split()" }),
    ...writing(COMMAND),
    bash(`printf '\\n[project.scripts]\\ntally = "tally.cli:main"\\n' >> pyproject.toml`),
    ...done("Add the command"),
    passing({ file: "README.md", quote: 'tally "some text"' }),
  ];
  const output = expectExit(await project.run("run", "--agent", "codex"), 0);

  expect(output).toMatch(/Resuming the run.*\$150.*3 tasks verified in 4 sessions.*trust its hooks/s);
  expect(codex.requests[0].text).toMatch(/Edited: «src\/tally\/count\.py».*Failed:.*test_ignores_case/s);
  expect(codex.steps).toEqual([]);
  expect(claude.requests).toHaveLength(asked);
  // The last task changed pyproject.toml, so its checks must have had a fresh install of their own.
  expect(output).toMatch(/Add the command\n +install: /);
  expect(Object.values(await statuses(project))).toEqual(["verified", "verified", "verified"]);
  expect(await project.json("review")).toEqual([]);
  expect(await project.ok("digest")).toContain("4 sessions");
  expect(await project.ok("run", "--list")).toContain(`ending was "finished"`);
  expect((await project.git("log", "--reverse", "--format=%s")).split("\n")).toEqual([
    "Start the project",
    ...PLAN.tasks.map(({ title }) => title),
  ]);
  expect(await project.git("status", "--porcelain")).toBe("?? ideas.txt");
  expect((await project.sh("sh .agentstate/init.sh")).code).toBe(0);
  expect((await project.sh('.venv/bin/tally "To be or not to go"')).stdout).toBe("to\n");
  expect(processesIn(sandbox)).toEqual([]);
});
