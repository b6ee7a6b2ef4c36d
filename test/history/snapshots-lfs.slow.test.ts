import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectExit, standIn } from "../runner/support.ts";
import { createProject, createSandbox } from "../support/sandbox.ts";

async function useLfs(project) {
  await project.git("lfs", "install");
  await project.git("lfs", "track", "*.bin");
  await project.commit("Use LFS");
}

function sandboxWithLfs() {
  const sandbox = createSandbox();
  sandbox.addProgram("git-lfs");
  return sandbox;
}

const lfsFiles = (project, folder) =>
  readdirSync(join(project.dir, folder, "lfs/objects"), { recursive: true }).filter((path) => path.length > 64);

test("pruning LFS does not empty a snapshot", async () => {
  const project = await createProject({ sandbox: sandboxWithLfs() });
  await useLfs(project);
  const model = randomBytes(5000);
  project.write({ "model.bin": model });
  await project.git("add", "model.bin");
  await project.ok("checkpoint");
  await project.git("reset", "-q", "--hard");
  await project.git("lfs", "prune");
  expect(lfsFiles(project, ".git")).toEqual([]);

  await project.ok("restore", "0m", "--code");

  expect(readFileSync(join(project.dir, "model.bin"))).toEqual(model);
});

test("pruning LFS does not empty shelved work, even after the store is swept", async () => {
  const worker = `if [ $N = 1 ]; then echo "hours of training" > model.bin; agentstate task block $T --why "Which size?"
else cat model.bin > $OUT/found; build; fi`;
  const project = await standIn(worker, { a: {} }, { sandbox: sandboxWithLfs() });
  await useLfs(project);
  await project.start();
  await project.git("lfs", "prune");
  expect(lfsFiles(project, ".git")).toEqual([]);
  utimesSync(join(project.dir, ".git/agentstate-store/trees/swept"), 0, 0);
  const { id } = await project.json("task", "add", "Keeps a ref, and so sweeps");
  await project.ok("task", "start", id);
  await project.ok("task", "drop", id);

  await project.ok("answer", "a", "Small");
  expectExit(await project.start(), 0);

  expect(project.output("found")).toBe("hours of training\n");
  expect(project.read("model.bin")).toBe("hours of training\n");
});
