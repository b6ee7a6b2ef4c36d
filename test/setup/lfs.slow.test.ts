import { expect, test } from "vitest";
import { createProject, createSandbox } from "../support/sandbox.ts";
import { addToolchain } from "../support/toolchains.ts";
import { fireHook, linkedSubjects, pretendOldGit } from "./support.ts";

async function projectWithRemote() {
  const project = await createProject({ sandbox: await pretendOldGit(createSandbox()), init: false });
  await project.git("init", "-q", "--bare", "../origin.git");
  await project.git("remote", "add", "origin", `file://${project.sandbox.root}/origin.git`);
  return project;
}

async function expectUpload(project) {
  await project.git("lfs", "track", "*.bin");
  await project.commit("Add a large file", { "large.bin": "content" });
  await project.git("push", "-q", "origin", "main");
  expect(project.exists("../origin.git/lfs/objects")).toBe(true);
}

const setUpWithAutoSync = (project) => project.sh("agentstate init && agentstate config auto-sync true");

test("LFS that was there first still knows its hooks, and uninstall gives them back", async () => {
  const project = await projectWithRemote();
  addToolchain(project.sandbox, "git-lfs");
  await project.git("lfs", "install");
  const before = project.read(".git/hooks/pre-push");

  await setUpWithAutoSync(project);
  await project.git("lfs", "install");

  await expectUpload(project);
  expect(await linkedSubjects(project)).toEqual(["Add a large file"]);
  await project.commit("Add one that is lost", { "lost.bin": "other content" });
  project.write({ ".git/lfs/objects": null, "lost.bin": null });
  expect((await project.sh("git push -q origin main")).code).toBe(1);
  await project.ok("uninstall");
  expect(project.read(".git/hooks/pre-push")).toBe(before);
});

test("LFS installs itself after init, and the next session puts agentstate's lines back", async () => {
  const project = await projectWithRemote();
  addToolchain(project.sandbox, "git-lfs");
  await setUpWithAutoSync(project);
  await project.commit("Before LFS");

  await project.git("lfs", "install");
  await fireHook(project, "SessionStart");

  await expectUpload(project);
  expect(await linkedSubjects(project)).toEqual(["Add a large file", "Before LFS"]);
  await project.ok("uninstall");
  expect(project.read(".git/hooks/post-commit")).toMatch(/git lfs post-commit "\$@"\n$/);
});

test("where LFS comes to the machine after init, a push still uploads, and doctor --fix makes room for its hooks", async () => {
  const project = await projectWithRemote();
  await setUpWithAutoSync(project);
  addToolchain(project.sandbox, "git-lfs");
  await project.git("lfs", "install", "--skip-repo");

  await expectUpload(project);

  await project.ok("doctor", "--fix");
  await project.git("lfs", "install");
  expect(project.read(".git/hooks/post-merge")).toContain("git lfs post-merge");
});
