import { join } from "node:path";
import { expect, test } from "vitest";
import { TOKEN } from "../continuity/support.ts";
import { createClones, syncAll } from "./clones.ts";
import { objectsIn } from "./private-work.ts";

const SCRIPT = "#!/bin/sh\nexport DB_PASSWORD=Tq7mLp0w\n";

async function ruleOnAll(clone, verb) {
  const items = (await clone.json("review")).filter(({ topic }) => topic === "password");
  await clone.ok("review", verb, ...items.map(({ id }) => id));
}

test("a password waits for approval before a sync or a page, and a teammate is not asked about it again", async () => {
  const { 0: a, 1: b, remote } = await createClones();
  a.write({ ".agentstate/init.sh": SCRIPT });

  for (const args of [["sync"], ["ui", "--html", "page.html"]]) {
    const { code, stderr } = await a.run(...args);
    expect([code, stderr]).toEqual([1, expect.stringContaining(".agentstate/init.sh:2.")]);
  }
  expect(a.exists("page.html")).toBe(false);
  expect(await objectsIn(a, remote)).not.toContain("Tq7mLp0w");
  expect(await a.ok("status")).toContain("1 item waits for you (password)");
  expect(await a.json("review")).toMatchObject([{ detail: expect.stringContaining("DB_PASSWORD=Tq7mLp0w") }]);

  await ruleOnAll(a, "approve");
  await a.ok("ui", "--html", "page.html");
  await syncAll(a, b);
  expect(b.read(".agentstate/init.sh")).toBe(SCRIPT);
  await b.ok("next", "Try DB_PASSWORD=Tq7mLp0w");
  expect((await b.json("sync")).sent).toBe(true);
});

test("a rejected password reaches nobody in any version, and stays in the person's file through later merges", async () => {
  const { 0: a, 1: b, remote } = await createClones();
  const { id } = await a.json("task", "add", "Log in", "--body", "Once it was password=Old4Zr9x");
  await a.ok("task", "edit", id, "--body", "Use password=Tq7mLp0w");

  const { stderr } = await a.run("sync");
  expect(stderr).toMatch(new RegExp(`${id}.md:\\d+; .*${id}.md:\\d+ \\(an earlier version\\)`));
  await ruleOnAll(a, "reject");
  await syncAll(a, b);
  await b.ok("task", "edit", id, "--title", "Sign in");
  const results = await syncAll(b, a, b, a);
  await a.ok("ui", "--html", "page.html");

  expect(results.flatMap(({ conflicts }) => conflicts)).toEqual([]);
  expect(results.at(-1).sent).toBe(false);
  expect(a.read(`.agentstate/tasks/${id}.md`)).toMatch(/# Sign in\s+Use password=Tq7mLp0w/);
  expect(b.read(`.agentstate/tasks/${id}.md`)).toContain("Use password=[redacted]");
  expect((await objectsIn(a, remote)) + a.read("page.html")).not.toMatch(/Tq7mLp0w|Old4Zr9x/);
});

test("an approval for the private remote lets a password go nowhere else", async () => {
  const { 0: a, remote, sandbox } = await createClones(1);
  const own = join(sandbox.root, "own.git");
  await a.git("init", "-q", "--bare", own);
  a.write({ ".agentstate/init.sh": SCRIPT });
  await a.run("sync", "--private-remote", own);
  expect(await objectsIn(a, own)).not.toContain("Tq7mLp0w");

  const item = (await a.json("review")).find(({ title }) => title.includes("private remote"));
  await a.ok("review", "approve", item.id);

  expect((await a.run("sync")).code).toBe(1);
  expect(await objectsIn(a, own)).toContain("Tq7mLp0w");
  expect(await objectsIn(a, remote)).not.toContain("Tq7mLp0w");
});

test("a sync keeps private spans in the files, and never overwrites a file that was left uncommitted", async () => {
  const { 0: a, 1: b, remote } = await createClones();
  const file = ".agentstate/notes/pay.md";
  a.write({ [file]: "# Pay\n\nIda: <private>salary\none</private>\n\nBo: <private>salary two</private>\n" });
  await syncAll(a, b);
  b.write({ [file]: b.read(file).replace("Bo:", "Bob:") });
  await syncAll(b, a);

  expect(a.read(file)).toBe("# Pay\n\nIda: <private>salary\none</private>\n\nBob: [redacted]\n");
  expect(a.read(".agentstate/.local/private/notes/pay.md").trim()).toBe("<private>salary two</private>");
  expect((await objectsIn(a, remote)) + (await objectsIn(a, ".git/agentstate"))).not.toContain("salary");

  a.write({ [file]: `# Pay\n\n${TOKEN}\n` });
  b.write({ [file]: "# Wages\n" });
  await b.ok("sync");
  expect((await a.run("sync")).stderr).toContain("pay.md:3: the file holds a provider's token");
  expect(a.read(file)).toBe(`# Pay\n\n${TOKEN}\n`);
});

test("a snapshot waits for approval of the passwords that the project's remotes do not have", async () => {
  const { 0: a, remote } = await createClones(1);
  a.write({ "fixture.py": 'password = "Pushed4Zr9x"\n' });
  await a.sh("git add -A && git commit -qm Fixture && git update-ref refs/remotes/origin/main HEAD");
  a.write({ "local.py": 'password = "Local4Zr9x"\n' });
  await a.sh("git add -A && git commit -qm Local");
  a.write({ "settings.py": '\ndb_password = "Tq7mLp0w"\n' });

  const { code, stderr } = await a.run("sync", "--snapshots");
  expect([code, stderr]).toEqual([1, expect.stringContaining("in local.py:1; settings.py:2.")]);
  await ruleOnAll(a, "reject");
  expect((await a.run("sync", "--snapshots")).code).toBe(1);
  expect(await objectsIn(a, remote)).not.toMatch(/Tq7mLp0w|Zr9x/);

  await ruleOnAll(a, "approve");
  await a.ok("sync", "--snapshots");
  expect(await objectsIn(a, remote)).toContain("Tq7mLp0w");
});
