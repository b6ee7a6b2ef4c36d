import { expect, test } from "vitest";
import { bash, writeFile } from "../support/claude.ts";
import { FACTS, projectWithClaude, requestAfter } from "./conversation.ts";

test("after SIGKILL the next session has every fact, and the work is in a snapshot", async () => {
  const { found, text, project } = await requestAfter("SIGKILL");

  expect(found).toEqual(Object.keys(FACTS));
  expect(text).toContain("AssertionError: total is off by one cent");
  expect(text).toMatch(/Outcome unknown.*sh deploy\.sh/);
  const [, tree] = text.match(/the snapshot «(\w+)»/);
  expect(await project.ok("snapshot", "show", tree, "invoice-export.js")).toBe("export const rows = [];");
  expect(await project.stateGit("grep", "-c", "died without warning", "HEAD", "--", "sessions")).toContain(
    "sessions/s-",
  );
});

test("an unattended session that changed code is asked once for a next action, however it answers", async () => {
  const { project, session } = await projectWithClaude();
  const steps = [writeFile(`${project.dir}/a.js`, "1\n"), { text: "Done." }, bash("touch b.js"), { text: "No." }];

  const { requests } = await session(project, "Add a.js", steps);

  expect(requests).toHaveLength(4);
  expect(requests[2].text).toContain("has not said what comes next");
  for (const skill of ["save where you are", "what were you working on?", "update the project state", "warn at 40%"])
    expect(requests[0].text).toContain(skill);
});
