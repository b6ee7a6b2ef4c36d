// What someone wrote is stored as it was written or refused. It is never rewritten, and never lost.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { redactVerdict } from "../../src/grading/redact-verdict.ts";
import { TOKEN } from "../continuity/support.ts";
import { createProject } from "../support/sandbox.ts";

const allObjects = (project) => project.stateGit("cat-file", "--batch", "--batch-all-objects");
const filesHolding = async (project, text) => (await project.sh(`grep -rl ${text} .agentstate .git`)).stdout.trim();

test("text that looks like a password is stored, frozen, run and graded as it was typed", async () => {
  const project = await createProject();
  const script = "#!/bin/sh\nexport DATABASE_URL=postgres://app:letmein@localhost/test\n";
  const check = "API_KEY=letmein sh t.sh";
  await project.commit("Test", {
    "t.sh": 'echo "DB_PASSWORD=Printed$((40 + 2))x"; [ $API_KEY = letmein ] && [ -f b ]',
  });
  project.write({ ".agentstate/init.sh": script });
  const { id } = await project.json("task", "add", "Use PASSWORD=letmein", "--check", check);
  const grade = async () => {
    await project.ok("task", "start", id);
    if (project.exists("a")) project.write({ b: "" });
    project.write({ a: "" });
    await project.ok("task", "done", id);
    return JSON.parse((await project.run("--json", "evaluate", "--evaluator", "none")).stdout);
  };

  const failed = await grade();
  const passed = await grade();

  expect([failed.result, passed.result]).toEqual(["fail", "pass"]);
  expect(project.read(`.agentstate/${failed.verdicts[0].path}`)).toContain(`What: ${check}`);
  expect(JSON.stringify(failed) + (await allObjects(project))).not.toContain("Printed42x");
  expect((await project.json("task", "show", id)).title).toBe("Use PASSWORD=letmein");
  expect(project.read(".agentstate/init.sh")).toBe(script);
  expect(await project.stateGit("status", "--porcelain")).toBe("");
});

test("a verdict keeps a check exact wherever it repeats it, and redacts the words around it", () => {
  const check = "PASSWORD=letmein make";
  const said = `Make \`${check}\` pass. It printed PASSWORD=other`;
  const criteria = [{ kind: "check", text: check, reason: said, evidence: [{ source: "a", quote: TOKEN }] }];

  expect(redactVerdict({ title: "A", criteria, findings: [said] })).toMatchObject({
    criteria: [{ text: check, evidence: [{ quote: "[redacted]" }] }],
    findings: [`Make \`${check}\` pass. It printed PASSWORD=[redacted]`],
  });
});

test("a token typed into a command is refused, and is stored nowhere", async () => {
  const project = await createProject();
  const { id } = await project.json("task", "add", "Deploy");
  const commands = [
    ["task", "add", "Push", "--check", `echo ${TOKEN}`],
    ["task", "edit", id, "--body", `*${TOKEN}*`],
    ["task", "block", id, "--why", `see\n${TOKEN}`],
    ["progress", TOKEN],
    ["handoff", "--next", `Push app.js with ${TOKEN}`],
    ["config", "checks", `TOKEN=${TOKEN} make`],
    ["artifact", "save", { input: Buffer.from(`Report ${TOKEN}`, "utf16le") }],
  ];

  for (const args of commands) {
    const { code, stderr } = await project.run(...args);
    expect([code, stderr]).toEqual([1, expect.stringContaining("holds a provider's token")]);
  }

  expect(await filesHolding(project, TOKEN)).toBe("");
  expect(await allObjects(project)).not.toContain(TOKEN);
});

test("a file with a token, or one that is not text, is named, left alone and committed once it is mended", async () => {
  const project = await createProject();
  const note = await project.json("note", "add", "Deploy");
  const file = `.agentstate/notes/${note.id}.md`;
  const clean = project.read(file);
  const utf16 = Buffer.from("\ufeff# Caf\u00e9\n", "utf16le");
  project.write({ [file]: `${clean}${TOKEN}\n`, ".agentstate/notes/wide.md": utf16 });
  const line = clean.split("\n").length;
  const named = new RegExp(
    `${note.id}.md:${line}: the file holds a provider's token[\\s\\S]*wide.md:1: the file is not UTF-8`,
  );

  expect((await project.run("next", "Carry on")).stderr).toMatch(named);
  expect(await project.ok("status")).toMatch(named);
  expect((await project.run("doctor", "--fix")).stdout).toMatch(named);
  const added = await project.stateGit("log", "-1", "--format=%H", "--", `notes/${note.id}.md`);
  const overwriting = [
    ["undo", added],
    ["restore", `${added}~1`],
    ["note", "forget", note.id],
  ];
  for (const args of overwriting) expect((await project.run(...args)).code).toBe(1);
  const exported = await project.run("export");

  expect(exported.stdout).not.toContain(TOKEN);
  expect(exported.stderr).toContain(note.id);
  expect(await filesHolding(project, TOKEN)).toBe(file);
  expect(await allObjects(project)).not.toContain(TOKEN);
  expect(await project.stateGit("ls-files", "notes/wide.md")).toBe("");
  expect(readFileSync(join(project.dir, ".agentstate/notes/wide.md"))).toEqual(utf16);

  project.write({ [file]: `${clean}Mended\n`, ".agentstate/notes/wide.md": "# Caf\u00e9\n" });
  expect((await project.run("next", "Go on")).stderr).toBe("");
  expect(await project.stateGit("status", "--porcelain")).toBe("");
});

test("a private span stays in the person's file, and reaches no commit, cache or reader", async () => {
  const project = await createProject();
  const span = `<private>Ida's salary\nand ${TOKEN}</private>`;
  const file = ".agentstate/tasks/pay.md";
  project.write({ [file]: `# Pay\n\n${span} Public\n`, ".agentstate/init.sh": "echo <private>salary</private>\n" });

  await project.ok("task", "start", "pay");
  const commits = await project.stateGit("rev-list", "--count", "HEAD");
  const shown = (await project.ok("task", "show", "pay")) + (await project.ok("export"));
  await project.ok("review");

  expect(project.read(file)).toContain(`${span} Public`);
  expect(await project.stateGit("show", "HEAD:tasks/pay.md")).toMatch(/status: doing.*\[redacted\] Public/s);
  expect(await project.stateGit("rev-list", "--count", "HEAD")).toBe(commits);
  expect(await project.stateGit("diff", "--cached", "--name-only")).toBe("");
  expect(shown + (await allObjects(project))).not.toContain("salary");
  expect((await filesHolding(project, "salary")).split("\n").sort()).toEqual([".agentstate/init.sh", file]);

  await project.ok("task", "edit", "pay", "--body", "Other words");
  expect(project.read(".agentstate/.local/private/tasks/pay.md")).toContain(span);
  expect(await project.ok("status")).toContain(".local/private/tasks/pay.md");
});

test("a check with a private span is refused, since it would run as another command", async () => {
  const project = await createProject();
  const check = "! grep '<private>true</private>' pom.xml";
  const { id } = await project.json("task", "add", "Publish");
  project.write({ ".agentstate/tasks/typed.md": `# Typed\n\n## Acceptance\n\n- check: \`${check}\`\n` });

  const commands = [
    ["task", "add", "A", "--check", check],
    ["task", "edit", id, "--check", check],
    ["task", "start", "typed"],
  ];
  for (const args of commands) {
    const { code, stderr } = await project.run(...args);
    expect([code, stderr]).toEqual([1, expect.stringContaining("a check cannot be private")]);
  }
  expect((await project.run("config", "checks", check)).stderr).toContain("holds a private span");
});
