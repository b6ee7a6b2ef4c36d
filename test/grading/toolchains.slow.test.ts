import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { doTask, evaluate } from "../support/evaluator.ts";
import { createProject, createSandbox, inFolder } from "../support/sandbox.ts";
import { addToolchain } from "../support/toolchains.ts";
import { useWorkbench } from "../support/workbench.ts";

const succeed = async (project, script) => expect(await project.sh(script)).toMatchObject({ code: 0 });

test.each([
  ["git-crypt", "git-crypt init && echo 'data.txt filter=git-crypt' > .gitattributes"],
  ["git-lfs", "git lfs install --local && git lfs track data.txt"],
])("checks read the files that %s stores", async (tool, setUp) => {
  const project = await createProject({ sandbox: addToolchain(createSandbox(), tool), init: false });
  await succeed(project, setUp);
  await project.commit("Add data", { "data.txt": "first draft\n" });
  expect(await project.git("cat-file", "blob", "HEAD:data.txt")).not.toContain("draft");
  await project.ok("init");
  const check = 'grep "second draft" data.txt && touch data.txt && test -z "$(git status --short)"';
  await doTask(project, { "data.txt": "second draft\n" }, "--check", check);
  expect(await evaluate(project)).toMatchObject({ exit: 0 });
});

const newGit = `${process.env.AGENTSTATE_TEST_TOOLS}/git`;

test.skipIf(!existsSync(newGit))("a reftable clone's tags are in the checkout", async () => {
  const sandbox = createSandbox();
  sandbox.addProgram("../new-git", newGit);
  await sandbox.exec("mv", ["new-git", "bin/git"]);
  const origin = await createProject({ sandbox, init: false });
  await origin.git("tag", "-a", "-m", "One", "v1");
  await origin.git("clone", "-q", "--ref-format=reftable", origin.dir, "../clone");
  const clone = inFolder(sandbox, `${sandbox.root}/clone`);
  await clone.ok("init");
  await doTask(clone, { work: "" }, "--check", "test -e work && git describe | grep ^v1-");
  expect(await evaluate(clone)).toMatchObject({ exit: 0 });
});

test("Cargo compiles a published crate once, and never runs another tree's code", async () => {
  const sandbox = addToolchain(createSandbox(), "cargo", "rustc", "rustdoc", "cc", "ld", "as");
  sandbox.env.CARGO_TARGET_DIR = `${sandbox.root}/shared-target`;
  const manifest = (name) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`;
  const files = { "Cargo.toml": manifest("far"), "src/lib.rs": "pub const N: u8 = 1;" };
  const far = await createProject({ sandbox, name: "far", init: false, files });
  const project = await createProject({ sandbox });
  const { evaluation, tree } = await useWorkbench(project);
  const first = await tree({
    "Cargo.toml": `${manifest("app")}[dependencies]\nfar = { git = "file://${far.dir}" }\n`,
    // The script does not tell Cargo that it reads word.txt.
    "build.rs": `fn main() {
      println!("cargo:rerun-if-changed=build.rs");
      println!("cargo:rustc-env=WORD={}", std::fs::read_to_string("word.txt").unwrap());
    }`,
    "word.txt": "one",
    "src/main.rs": 'fn main() { println!("{} {}", env!("WORD"), far::N); }',
    "src/bin/old.rs": "fn main() {}",
  });
  const second = await tree({ "word.txt": "two", "src/bin/old.rs": null });
  const build = "cargo build";
  const lines = await evaluation(async ({ output }) => {
    expect(await output(first, build)).toContain("Compiling far");
    expect(await output(second, build)).not.toContain("Compiling far");
    expect(await output(second, "target/debug/app; target/debug/old || echo gone", [build])).toMatch(/^two 1.*gone$/s);
    expect(await output(first, "target/debug/app", [build])).toBe("one 1");
  });
  expect(lines.filter((line) => line.endsWith(build))).toHaveLength(2);

  await evaluation(async ({ bench, output }) => {
    expect(await output(first, build)).not.toContain("Compiling far");
    expect([await bench.reinstallIfKept(first), await bench.reinstallIfKept(first)]).toEqual([true, false]);
    expect(await output(first, build, [], { attempt: "afresh" })).toContain("Compiling far");
  });
  expect(project.exists("../shared-target")).toBe(false);
});

test("the check that init proposes for CMake catches a regression", async () => {
  const lists = `cmake_minimum_required(VERSION 3.20)
project(p NONE)
option(P_BUILD_TESTS "Build the tests" OFF)
if(P_BUILD_TESTS)
  enable_testing()
  add_test(NAME value COMMAND grep -q good \${CMAKE_SOURCE_DIR}/value)
endif()
`;
  const sandbox = addToolchain(createSandbox(), "cmake", "ctest", "make");
  const project = await createProject({ sandbox, files: { "CMakeLists.txt": lists, value: "good" } });
  expect((await project.run("doctor", "--checks")).stdout).toContain("passes in a fresh checkout");
  project.write({ value: "bad" });
  expect((await evaluate(project)).exit).toBe(1);
});
