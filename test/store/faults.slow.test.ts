import { expect, test } from "vitest";
import { createProject } from "../support/sandbox.ts";
import { sweepFaults } from "../support/sweep.ts";

test.for([
  { name: "a new record", args: ["task", "add", "New"], faults: [":KILL", ":ENOSPC", "+:ENOSPC", ":EACCES", ":EIO"] },
  { name: "an edit with a sealed record", args: ["task", "start", "old"], faults: [":KILL", ":EIO"] },
])("a fault at every call of $name", async ({ name, args, faults }) => {
  const project = await createProject();
  project.write({ ".agentstate/tasks/old.md": "# Old\n\n## Acceptance\n- check: `true`\n" });
  await project.ok("status");

  const injected = await sweepFaults(project, args, faults);

  console.log(`${name}: ${injected} faults injected`);
  expect(injected).toBeGreaterThan(50);
});
