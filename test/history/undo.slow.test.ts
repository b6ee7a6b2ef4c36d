import { expect, test } from "vitest";
import { newProject } from "./support.ts";

test("undo finds its seat's change behind many of another's, and does not make a cycle", async () => {
  const project = await newProject();
  const tasks = (a, b) => ({
    ".agentstate/tasks/a.md": `---\nafter: [${a}]\n---\n# A\n`,
    ".agentstate/tasks/b.md": `---\nafter: [${b}]\n---\n# B\n`,
  });
  for (const files of [tasks("b", ""), tasks("", ""), tasks("", "a")]) {
    project.write(files);
    await project.ok("review");
  }
  expect(await project.run("undo", "HEAD^")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("a cycle of a, b"),
  });

  await project.ok("task", "add", "Mine");
  const commit = `git -C .agentstate commit -qm Theirs -m 'Operation: next' -m 'Seat: api'`;
  await project.sh(
    `for n in $(seq 25); do echo "# Step $n" > .agentstate/steps.md; git -C .agentstate add steps.md; ${commit}; done`,
  );
  expect(await project.stateGit("log", "-1", "--format=%s", "HEAD~24")).toBe("Theirs");
  expect((await project.json("undo")).changes).toMatchObject([{ title: "Mine", change: "removed" }]);
});
