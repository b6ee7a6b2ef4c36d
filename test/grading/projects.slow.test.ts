import { expect, test } from "vitest";
import { configure, doTask, evaluate } from "../support/evaluator.ts";
import { createProject, createSandbox, inFolder } from "../support/sandbox.ts";
import { addToolchain } from "../support/toolchains.ts";

const succeed = async (project, script) => expect(await project.sh(script)).toMatchObject({ code: 0 });

test("npm workspaces link to the checkout's own packages, and are installed once", async () => {
  const project = await createProject({
    init: false,
    files: {
      ".gitignore": "node_modules\n",
      "package.json": JSON.stringify({ workspaces: ["packages/*"], scripts: { test: "npm test -w app" } }),
      "packages/lib/package.json": '{"name": "lib", "version": "1.0.0"}',
      "packages/lib/index.js": "module.exports = 1;\n",
      "packages/app/package.json": JSON.stringify({ name: "app", scripts: { test: "node test.js" } }),
      "packages/app/test.js": 'require("node:assert").equal(require("lib"), 2);\n',
    },
  });
  await succeed(project, "npm install --offline --no-audit");
  await project.commit("Lock");
  await project.ok("init");
  await doTask(
    project,
    {
      "packages/lib/index.js": 'module.exports = require("./node_modules/two.js");\n',
      "packages/lib/node_modules/two.js": "module.exports = 2;\n",
    },
    "--check",
    "npm test",
  );
  await succeed(project, "npm test");
  expect(await project.run("evaluate")).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("Cannot find module './node_modules/two.js'"),
    stderr: expect.stringContaining("install: npm ci"),
  });

  project.write({ "packages/lib/index.js": "module.exports = 2;\n" });
  expect(await project.run("evaluate")).toMatchObject({ code: 0, stderr: expect.not.stringContaining("npm ci") });

  await doTask(
    project,
    { "packages/app/package.json": '{"name": "app", "scripts": {"test": "true"}}' },
    "--check",
    "true",
  );
  expect((await evaluate(project)).verdict.criteria.at(-1).text).toContain(
    "packages/app/package.json: its script test",
  );
});

const MAKE_VENV = "python3 -m venv --system-site-packages .venv";
const INSTALL_EDITABLE = ".venv/bin/pip install -q --no-index --no-build-isolation -e .";

test.each([
  ["its own virtual environment", "src/", `["${MAKE_VENV}", "${INSTALL_EDITABLE}"]`],
  ["the person's, with a src layout", "src/", "[]"],
  ["the person's, with a flat layout", "", "[]"],
])("an editable install does not reach back to the working tree: %s", async (_, folder, install) => {
  const project = await createProject({
    sandbox: addToolchain(createSandbox(), "python3"),
    files: {
      ".gitignore": ".venv\n*.egg-info\n__pycache__\nlocal.py\n",
      "pyproject.toml":
        '[project]\nname = "calc"\nversion = "1"\n[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n',
      [`${folder}calc/__init__.py`]: "ANSWER = 1\n",
      "tests/answer.py": "import calc\nassert calc.ANSWER == 2\n",
    },
  });
  await succeed(project, `${MAKE_VENV} && ${INSTALL_EDITABLE}`);
  configure(project, `install: ${install}`);
  const activated = {
    env: { PATH: `${project.dir}/.venv/bin:${project.sandbox.bin}`, VIRTUAL_ENV: `${project.dir}/.venv` },
  };
  const work = {
    [`${folder}calc/__init__.py`]: "from .local import ANSWER\n",
    [`${folder}calc/local.py`]: "ANSWER = 2\n",
  };
  const id = await doTask(project, work, "--check", "python tests/answer.py");
  await succeed(project, ".venv/bin/python tests/answer.py");
  expect((await evaluate(project, activated)).verdict.findings[0]).toContain("No module named 'calc.local'");

  project.write({ [`${folder}calc/__init__.py`]: "ANSWER = 2\n" });
  await project.ok("task", "done", id);
  expect(await evaluate(project, activated)).toMatchObject({ exit: 0, notices: [] });
});

test("Cargo: known failures are listed, the build is kept, and an inline test cannot be ignored", async () => {
  const library = (body, attribute = "") => `pub fn sum(a: i32, b: i32) -> i32 {\n    ${body}\n}\n
#[cfg(test)]
mod tests {
    #[test]${attribute}
    fn adds() {
        assert_eq!(super::sum(2, 3), 5);
    }
    #[test]
    fn old_trouble() {
        panic!();
    }
}\n`;
  const project = await createProject({
    sandbox: addToolchain(createSandbox(), "cargo", "rustc", "rustdoc", "cc", "ld", "as"),
    files: {
      "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
      "src/lib.rs": library("a - b"),
    },
  });
  const id = await doTask(project, { "src/lib.rs": library("a - b", "\n    #[ignore]") }, "--check", "cargo test adds");
  expect((await evaluate(project)).verdict.findings[0]).toContain("It ran nothing");

  project.write({ "src/lib.rs": library("a + b") });
  await project.ok("task", "edit", id, "--check", "test -d target/debug");
  await project.ok("task", "done", id);
  const { exit, verdict } = await evaluate(project);
  expect([exit, verdict.notes[0]]).toEqual([0, expect.stringMatching(/before the work: tests::old_trouble /)]);
  expect(project.exists("target")).toBe(false);
});

test("submodules are checked out, and uncommitted work in one is not passed over in silence", async () => {
  const sandbox = createSandbox();
  const library = await createProject({ sandbox, name: "library", files: { "lib.txt": "one\n" }, init: false });
  const project = await createProject({ sandbox });
  await project.git("-c", "protocol.file.allow=always", "submodule", "add", library.dir, "lib");
  await project.commit("Add the library");
  await doTask(project, { work: "" }, "--check", "grep one lib/lib.txt && test -e work");
  expect((await evaluate(project)).exit).toBe(0);

  await doTask(project, { "lib/lib.txt": "two\n" }, "--check", "grep two lib/lib.txt");
  const { exit, said } = await evaluate(project);
  expect([exit, said]).toEqual([3, expect.stringContaining("lib (a submodule with uncommitted changes)")]);
});

test("a check's git commands stay in the checkout, in a shallow clone's linked worktree under an odd path", async () => {
  const sandbox = createSandbox();
  const origin = await createProject({ sandbox, init: false });
  await origin.commit("Second");
  await origin.git("clone", "-q", "--depth=1", `file://${origin.dir}`, "../shallow é");
  const main = inFolder(sandbox, `${sandbox.root}/shallow é`);
  await main.ok("init");
  await main.git("worktree", "add", "-q", "../side");
  const side = inFolder(sandbox, `${sandbox.root}/side`);
  const check = 'test -z "$(git status --porcelain)" && test -e work && git log && git branch stray && ! git push';
  await doTask(side, { work: "" }, "--check", check);

  expect((await evaluate(main)).notices[0]).toContain("another branch or checkout");
  expect((await evaluate(side)).exit).toBe(0);
  expect(await main.git("branch")).not.toContain("stray");
});
