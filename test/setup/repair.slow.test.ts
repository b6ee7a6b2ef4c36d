import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createProject } from "../support/sandbox.ts";

function damage(project, object, content) {
  const path = `.git/agentstate/objects/${object.slice(0, 2)}/${object.slice(2)}`;
  rmSync(join(project.dir, path));
  project.write({ [path]: content });
}

test("--fix rebuilds empty and damaged objects from the files, with the index and caches", async () => {
  const project = await createProject();
  const { id } = await project.json("task", "add", "Log in");
  const [head, tree, blob] = (await project.stateGit("rev-parse", "HEAD", "HEAD:tasks", `HEAD:tasks/${id}.md`)).split(
    "\n",
  );
  damage(project, tree, "");
  damage(project, blob, "not an object");
  project.write({ ".git/agentstate/index": "junk", ".agentstate/.local/cache/tasks.json": "[" });
  expect((await project.run("doctor")).stdout).toContain("The history is damaged");

  await project.ok("doctor", "--fix");

  expect(await project.stateGit("rev-parse", "HEAD")).toBe(head);
  expect([await project.stateGit("fsck", "--no-dangling"), await project.stateGit("status", "--porcelain")]).toEqual([
    "",
    "",
  ]);
});

test.each([
  ["commit", (project, head) => damage(project, head, "")],
  ["branch", (project) => project.write({ ".git/agentstate/refs/heads/main": "" })],
])("--fix loses no record to an empty %s", async (_, spoil) => {
  const project = await createProject();
  const { id } = await project.json("task", "add", "Log in");
  spoil(project, await project.stateGit("rev-parse", "HEAD"));

  await project.ok("doctor", "--fix");

  expect(await project.stateGit("show", `HEAD:tasks/${id}.md`)).toContain("# Log in");
  expect(await project.stateGit("log", "--format=%s")).toContain("Start the state");
  await project.stateGit("fsck");
});
