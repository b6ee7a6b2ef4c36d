import { expect, test } from "vitest";
import { createProject } from "../support/sandbox.ts";

const FILE = ".agentstate/PROGRESS.md";

test("PROGRESS.md is true at every commit, a hand edit's included", async () => {
  const project = await createProject();
  const { id } = await project.json("task", "add", "Log in");
  await project.ok("task", "start", id);
  const task = `.agentstate/tasks/${id}.md`;
  project.write({ [task]: project.read(task).replace("doing", "done") });
  await project.ok("next", "Evaluate it");

  const at = (back) => project.stateGit("show", `HEAD~${back}:PROGRESS.md`);
  expect(await at(3)).toContain(`## Next\n- ${id} Log in (ready)`);
  expect(await at(2)).toContain(`## In progress\n- ${id} Log in (doing: main)`);
  expect(await at(1)).toContain(`## Done\n- ${id} Log in (done, not verified)`);
  expect(await at(0)).toMatch(/## In progress\n\n## Next\n- Next action of main: Evaluate it <!-- auto \w+ -->\n\n/);
});

test("what was typed stays, even on a generated line or under a renamed heading", async () => {
  const project = await createProject();
  const { id } = await project.json("task", "add", "Log in");
  await project.ok("task", "add", "Log out");
  const typed = project
    .read(FILE)
    .replace("Log in (ready)", "Log in, ask about SSO")
    .replace("## Done", "## DONE\nA paragraph.")
    .replace("## In progress", "## Mine\n* kept");
  project.write({ [FILE]: `\ufeff${typed.replaceAll("\n", "\r\n")}` });

  await project.ok("task", "start", id);
  await project.ok("progress", "--section", "goal", "First goal");
  await project.ok("progress", "--section", "goal", "Second goal");

  const text = project.read(FILE);
  for (const kept of [
    "\ufeff# Progress",
    "Log in, ask about SSO\r\n",
    "## DONE\r\nA paragraph.",
    "## Mine\r\n* kept",
    "The goal was: First goal",
    "Log in (doing",
  ]) {
    expect(text).toContain(kept);
  }
  expect(text).not.toMatch(/[^\r]\n/);
  expect((await project.json("status")).goal).toBe("Second goal");
});

test("it stays a page long, and what leaves it is in a note", async () => {
  const project = await createProject();
  const lines = Array.from({ length: 200 }, (_, index) => `- entry ${index} of the log`);
  project.write(
    Object.fromEntries(
      lines.map((_, index) => [
        `.agentstate/tasks/n${index}.md`,
        `---\nstatus: ${["todo", "doing", "done"][index % 3]}\n---\n# Task\n`,
      ]),
    ),
  );
  project.write({ [FILE]: `${project.read(FILE)}${lines.join("\n")}\n` });

  await project.ok("progress", "the newest entry");

  expect(project.read(FILE).split("\n").length).toBeLessThan(60);
  expect(project.read(FILE)).toContain("the newest entry");
  const everywhere = (await project.sh(`cat .agentstate/notes/*.md ${FILE}`)).stdout;
  expect(everywhere.match(/^- entry .*/gm)).toEqual(lines);
});
