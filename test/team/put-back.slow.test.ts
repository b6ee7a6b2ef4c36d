import { expect, test } from "vitest";
import { AS_AGENT } from "../support/evaluator.ts";
import { createProject } from "../support/sandbox.ts";

async function sentOnce() {
  const project = await createProject({ init: ["--agent", "none"] });
  const { id } = await project.json("task", "add", "Send the issue", "--once");
  await project.ok("task", "start", id, AS_AGENT);
  await project.ok("task", "done", id, AS_AGENT);
  const path = `.agentstate/tasks/${id}.md`;
  return { project, id, path, putBack: project.read(path).replace("status: done", "status: todo") };
}

const MOVED = ".agentstate/tasks/send it.md";

test.each([
  ["moved", (path, text) => [{ [path]: null, [MOVED]: text }]],
  ["deleted and made again", (path, text) => [{ [path]: null }, { [path]: text }]],
  ["deleted and made elsewhere", (path, text) => [{ [path]: null }, { [MOVED]: text.replace("once: true\n", "") }]],
  ["broken and mended", (path, text) => [{ [path]: "---\nstatus: [\n---\n" }, { [path]: text }]],
])("a once task whose file is %s as todo waits for the person", async (_, edits) => {
  const { project, id, path, putBack } = await sentOnce();
  for (const files of edits(path, putBack)) {
    project.write(files);
    await project.ok("progress", "Tidied the tasks");
  }

  expect((await project.run("task", "start", id, AS_AGENT)).stderr).toContain("must happen only once");
  await project.ok("task", "reopen", id);
  await project.ok("task", "start", id, AS_AGENT);
});

test("a once task that the person has reopened can be moved", async () => {
  const { project, id, path } = await sentOnce();
  await project.ok("task", "reopen", id);
  project.write({ [MOVED]: project.read(path), [path]: null });

  expect(await project.json("task", "start", id, AS_AGENT)).toMatchObject({ status: "doing" });
});

test("with the git directory read-only, an edit does not let a once task start again", async (context) => {
  const { project, id, path, putBack } = await sentOnce();
  for (const tool of ["unshare", "mount"]) project.sandbox.addProgram(tool);
  const readOnly = (command) =>
    project.sh(`unshare -rm sh -c 'mount --bind .git .git && mount -o remount,bind,ro .git && ${command}'`, AS_AGENT);
  if ((await readOnly("! touch .git/probe")).code !== 0) context.skip("no mount namespace can be made here");

  for (const text of [putBack, putBack.replace("once: true\n", "")]) {
    project.write({ [path]: text });
    expect((await readOnly(`agentstate task start ${id}`)).stderr).toContain("must happen only once");
    expect(project.read(path)).toBe(text);
  }
  await project.ok("task", "reopen", id);
  expect(await readOnly(`agentstate task start ${id}`)).toMatchObject({ code: 0 });
});
