// A week in miniature: a developer who talks to Claude Code, writes no tasks, and has a monorepo whose suite is slow,
// flaky and needs an .env. The commands are the README's.
import { expect, test } from "vitest";
import { addClaude, bash, structured } from "../support/claude.ts";
import { createProject, createSandbox } from "../support/sandbox.ts";
import { startTerminal } from "../support/terminal.ts";

const SECRET = "swordfish-soup";
const HEAD = 'const { test } = require("node:test");\nconst assert = require("node:assert");\n';
const manifest = (name, script) => JSON.stringify({ name, version: "1.0.0", scripts: { test: script } });
const total = (sum) => `exports.total = (prices, off = 0) => ${sum};\n`;
const SUM = "prices.reduce((a, b) => a + b, 0)";

const FILES = {
  ".gitignore": "node_modules\n.env\n",
  "package.json": JSON.stringify({ workspaces: ["packages/*"], scripts: { test: "npm test --workspaces" } }),
  "packages/api/package.json": manifest("api", "node --test"),
  "packages/api/cart.js": total(SUM),
  // Each run is counted, since in life it would take minutes. The test's `flake` file makes the next run unlucky.
  "packages/api/cart.test.js": `${HEAD}const fs = require("node:fs");
fs.appendFileSync(process.env.HOME + "/runs", "x");
const env = fs.readFileSync("../../.env", "utf8");
test("totals a cart", () => assert.equal(require("./cart.js").total([2, 3]), 5, "using " + env));
test("exports last year's report", () => assert.fail("broken for months"));
test("answers in time", () => {
  const flake = process.env.HOME + "/flake";
  if (fs.existsSync(flake)) assert.fail(fs.rmSync(flake) ?? "timed out");
});
`,
  "packages/web/package.json": manifest("web", "node --test"),
  "packages/web/title.js": 'exports.title = "Shop";\n',
  "packages/web/title.test.js": `${HEAD}test("has a title", () => assert.ok(require("./title.js").title));\n`,
};

test("a week of interactive work with no tasks, in a monorepo with an imperfect suite", async () => {
  const sandbox = createSandbox();
  const { model } = await addClaude(sandbox);
  const project = await createProject({ sandbox, files: FILES, init: false });
  await project.sh("npm install --offline --no-audit");
  await project.commit("Lock", { ".env": `DATABASE_PASSWORD=${SECRET}\n`, "../home/runs": "" });

  const terminal = await startTerminal(project, ["PS1=ready> ", "sh"]);
  const see = (text) => terminal.waitFor((screen) => screen.includes(text));
  let commands = 0;
  const type = (line) => terminal.keys(`${line}; echo "command ${++commands} exited $?"`, "Enter");
  const succeeds = () => see(`command ${commands} exited 0`);
  async function openClaude() {
    await type("claude --permission-mode acceptEdits --allowedTools Bash");
    await see("❯");
  }
  /** One turn. Gives what the model was first sent. */
  async function ask(prompt, command) {
    const [from, reply] = [model.requests.length, `Finished turn ${model.requests.length}.`];
    model.steps = [bash(command), { text: reply }];
    await terminal.submit(prompt);
    await see(reply);
    return model.requests[from].text;
  }
  async function leaveClaude() {
    await terminal.submit("/exit");
    await succeeds();
  }
  /** The evaluator passes the requests on `quote`, and fails any change to tests. */
  async function evaluate(file, quote) {
    const [from, runsBefore] = [model.requests.length, project.read("../home/runs").length];
    const judge = ({ text }) => {
      const criteria = [...text.matchAll(/^(\d+)\. «(.*)/gm)].map(([, n, criterion]) => ({
        n: Number(n),
        pass: !criterion.includes("change to tests"),
        reason: "Scripted.",
        evidence: [{ file, quote }],
      }));
      return structured({ criteria, findings: [] });
    };
    model.steps = file ? [judge] : [];
    const { code, stdout } = await project.run("evaluate");
    const asked = model.requests[from]?.text;
    return { code, stdout, asked, suiteRuns: project.read("../home/runs").length - runsBefore };
  }
  const write = (path, text) => `cat > ${path} <<'END'\n${text}END`;

  // Monday. Enter declines the .env, and the work has a bug that the suite cannot see without it.
  await type("agentstate init");
  await see("Give the checks a copy of .env?");
  await terminal.keys("Enter");
  await succeeds();
  expect(await evaluate()).toMatchObject({ code: 0, suiteRuns: 0, stdout: expect.stringContaining("Nothing to") });
  await openClaude();
  await ask("Let a cart have a discount", write("packages/api/cart.js", total(`${SUM} * off`)));
  await leaveClaude();
  const blind = await evaluate();
  expect(blind).toMatchObject({ code: 3, asked: undefined });
  expect((await project.sh(blind.stdout.match(/`(agentstate config check-files .*?)`/)[1])).code).toBe(0);
  const broken = await evaluate();
  expect(broken).toMatchObject({ code: 1, asked: undefined });
  expect(broken.stdout).toMatch(
    /New failures: totals a cart \(\S+\)\.\s+1 failure:\s+totals a cart \(\S+\)\s+.*using .*PASSWORD/,
  );
  expect(await project.ok("status")).toContain("evaluation of your changes failed");
  expect(await project.ok("digest")).toMatch(/Failed \(1\)\n.*Mend what the work broke/);

  // Tuesday. The session is told what broke. It stays open while the work is graded, and the suite flakes.
  await openClaude();
  const briefing = await ask("Carry on", write("packages/api/cart.js", total(`${SUM} - off`)));
  expect(briefing).toMatch(/New failures: totals a cart.*Let a cart have a discount/s);
  project.write({ "../home/flake": "" });
  const mended = await evaluate("packages/api/cart.js", "- off");
  expect(mended).toMatchObject({ code: 0, suiteRuns: 2, asked: expect.stringMatching(/a discount.*Carry on/) });
  expect(mended.stdout).toMatch(/before the work: exports last year's report .*\n.*Flaky.*answers in time/);
  await project.commit("Add discounts");
  expect(await evaluate()).toMatchObject({ code: 0, suiteRuns: 0, asked: undefined });

  // Wednesday, on a branch. The known failure costs no second run of the suite.
  await project.git("checkout", "-qb", "coupons");
  await ask("Test the discount", write("packages/api/off.test.js", `${HEAD}test("takes off", () => {});\n`));
  const tested = await evaluate("packages/api/off.test.js", "takes off");
  expect(tested).toMatchObject({ code: 0, suiteRuns: 1 });
  expect(tested.stdout).toContain('oldest first: "Test the discount"\n');
  await project.commit("Test discounts");
  await leaveClaude();

  // Thursday, back on main, where that branch's test was never deleted. The slow suite is kept to its own package.
  await project.git("checkout", "-q", "main");
  const scoped = (name) => `{run: npm test -w ${name}, paths: [packages/${name}]}`;
  await project.ok("config", "checks", `[${scoped("api")}, ${scoped("web")}]`);
  await openClaude();
  await ask("Call it the Corner Shop", write("packages/web/title.js", 'exports.title = "Corner Shop";\n'));
  const renamed = await evaluate("packages/web/title.js", "Corner Shop");
  expect(renamed).toMatchObject({ code: 0, suiteRuns: 0, asked: expect.not.stringContaining("Test the discount") });
  await project.commit("Rename the shop");

  // Friday. The agent deletes a package's only test, its check fails, and the person overrules it.
  await ask("Tidy the web package", "rm packages/web/title.test.js");
  await leaveClaude();
  const tidied = await evaluate("packages/web/title.js", "Corner Shop");
  expect(tidied.code).toBe(1);
  expect(tidied.stdout).toMatch(/1\. Make `npm test -w web` pass. It ran nothing.*`agentstate review accept`/s);
  await project.ok("review", "accept");
  expect(await evaluate()).toMatchObject({ code: 0, asked: undefined });
  expect(await project.ok("status")).not.toContain("!");
  expect(await project.ok("brief")).not.toContain("Failed evaluations");

  expect(await project.git("status", "--porcelain")).toBe(" D packages/web/title.test.js");
  const everything = [await project.stateGit("log", "-p"), ...model.requests.map(({ text }) => text)];
  expect(everything.join()).not.toContain(SECRET);
});
