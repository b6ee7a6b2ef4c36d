// The real hook managers, with the hooks folder and, where a new enough git is at hand, with hooks in git's config.
import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { packageFolder } from "../../scripts/clients.mjs";
import { HOOK_MANAGERS } from "../../scripts/offline.mjs";
import { createProject, createSandbox, findProgram } from "../support/sandbox.ts";
import { everythingIn, linksIn, pretendOldGit } from "./support.ts";

/** AGENTSTATE_TEST_TOOLS names a folder of programs that the system lacks. */
const tool = (name) =>
  [join(process.env.AGENTSTATE_TEST_TOOLS ?? "/nowhere", name), findProgram(name)].find(existsSync);
const fromNpm = (name) => join(packageFolder(HOOK_MANAGERS[name]), "node_modules", ".bin", name);
const [major, minor] = execFileSync(tool("git"), ["--version"], { encoding: "utf8" }).match(/\d+/g).map(Number);

const THEIRS = "touch ../theirs";
const MANAGERS = [
  { name: "husky", program: fromNpm("husky"), files: { ".husky/pre-commit": `${THEIRS}\n` }, install: "husky" },
  {
    name: "lefthook",
    program: fromNpm("lefthook"),
    files: {
      "lefthook.yml": ["post-commit", "post-rewrite"]
        .map((event) => `${event}:\n  commands:\n    theirs:\n      run: ${THEIRS}\n`)
        .join(""),
    },
    install: "lefthook install",
  },
  {
    name: "pre-commit",
    program: tool("pre-commit"),
    files: {
      ".pre-commit-config.yaml": `repos: [{repo: local, hooks: [{id: a, name: a, entry: ${THEIRS}, language: system, always_run: true, stages: [post-commit]}]}]\n`,
    },
    install: "pre-commit install -t post-commit -t post-rewrite",
  },
];

async function expectCommitsFollowed(project) {
  await project.git("switch", "-qc", "feature");
  const first = await project.commit("Work", { work: "" });
  await project.git("commit", "-q", "--amend", "-m", "Work, amended");
  const amended = await project.git("rev-parse", "HEAD");
  await project.git("switch", "-q", "main");
  await project.commit("Base", { base: "" });
  await project.git("rebase", "-q", "main", "feature");

  const commit = await project.git("rev-parse", "HEAD");
  expect(await linksIn(project)).toMatchObject([{ subject: "Base" }, { commit, formerly: [first, amended] }]);
  expect(await project.git("ls-tree", "-r", "--name-only", "HEAD")).not.toMatch(/post-|local|\.claude/);
  expect(await project.git("status", "--porcelain")).toBe("");
}

describe.each(["hooks folder", "config"])("through the %s", (route) => {
  const cannotRun = route === "config" && major === 2 && minor < 54;

  async function projectWith({ name, program, files }) {
    const sandbox = createSandbox();
    sandbox.addProgram(name, program);
    rmSync(join(sandbox.bin, "git"));
    sandbox.addProgram("git", route === "config" ? tool("git") : undefined);
    if (route !== "config") await pretendOldGit(sandbox);
    return createProject({ sandbox, files, init: false });
  }

  for (const manager of MANAGERS) {
    const run = test.skipIf(cannotRun || !manager.program);

    run(`init runs beside ${manager.name}, even once that is installed again, and uninstall restores it`, async () => {
      const project = await projectWith(manager);
      expect((await project.sh(manager.install)).code).toBe(0);
      const before = everythingIn(project);

      expect((await project.json("init")).warnings).toEqual([]);
      await project.sh(manager.install);

      await expectCommitsFollowed(project);
      expect(project.exists("../theirs")).toBe(true);
      await project.sh("git switch -q main; git reset -q --hard HEAD~; agentstate uninstall");
      const withoutRecords = (files) =>
        Object.entries(files).filter(([path]) => !/checksum|MSG|_HEAD|AUTO_MERGE|packed-refs/.test(path));
      expect(withoutRecords(everythingIn(project))).toEqual(withoutRecords(before));
    });

    run(`after ${manager.name} is added, doctor --fix keeps both running, and uninstall leaves nothing`, async () => {
      const project = await projectWith(manager);
      await project.ok("init");
      expect((await project.sh(manager.install)).code).toBe(0);

      await project.ok("doctor", "--fix");

      await expectCommitsFollowed(project);
      expect(project.exists("../theirs")).toBe(true);
      await project.ok("uninstall");
      expect(Object.values(everythingIn(project)).filter((content) => /\bset -- (git|claude) /.test(content))).toEqual(
        [],
      );
    });
  }

  test.skipIf(cannotRun || route !== "config")("a global core.hooksPath is no obstacle", async () => {
    const project = await projectWith({ name: "none" });
    await project.git("config", "--global", "core.hooksPath", "~/hooks");
    expect((await project.json("init")).warnings).toEqual([]);
    await expectCommitsFollowed(project);
  });
});
