// Takes one task in a scratch project through a failing and then a passing evaluation. It needs no agent and no key.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const cli = fileURLToPath(new URL("../dist/agentstate.cjs", import.meta.url));
const project = mkdtempSync(join(tmpdir(), "agentstate-demo-"));
// `init` installs the hooks' launcher in the home folder, so the demo has one of its own.
const home = join(project, ".git", "demo-home");
const env = {
  ...process.env,
  HOME: home,
  GIT_CONFIG_GLOBAL: join(project, ".git", "demo-config"),
  GIT_CONFIG_NOSYSTEM: "1",
};

const say = (text) => console.log(`\n# ${text}`);
const save = (name, text) => writeFileSync(join(project, name), text);

function run(command, args, { expected = 0, stdout = "inherit" } = {}) {
  const result = spawnSync(command, args, { cwd: project, env, stdio: ["ignore", stdout, "inherit"] });
  if (result.status !== expected) throw new Error(`${args.join(" ")} exited ${result.status}, not ${expected}`);
  return result.stdout;
}

function agentstate(args, expected = 0) {
  console.log(`$ agentstate ${args.map((word) => (word.includes(" ") ? `"${word}"` : word)).join(" ")}`);
  run(process.execPath, [cli, ...args], { expected });
}

const tasks = () => JSON.parse(run(process.execPath, [cli, "task", "list", "--all", "--json"], { stdout: "pipe" }));

const TEST = `import assert from "node:assert/strict";
import { isValid } from "./token.mjs";

assert.equal(isValid({ expires: 200 }, 100), true, "a fresh token must be accepted");
assert.equal(isValid({ expires: 100 }, 100), false, "a token that expires this second must be rejected");
`;

try {
  say("A scratch project whose tokens never expire.");
  save("token.mjs", "export const isValid = (token, now) => true;\n");
  save("token.test.mjs", TEST);
  run("git", ["init", "-q", "--initial-branch=main"]);
  run("git", ["add", "-A"]);
  run("git", ["-c", "user.name=Demo", "-c", "user.email=demo@example.com", "commit", "-qm", "Accept every token"]);
  agentstate(["init", "--agent", "none"]);
  agentstate(["task", "add", "Reject expired tokens", "--check", "node token.test.mjs"]);
  const [{ id }] = tasks();

  say("The builder, played by this script, is off by one and says that it is done.");
  agentstate(["task", "start", id]);
  save("token.mjs", "export const isValid = (token, now) => token.expires >= now;\n");
  agentstate(["task", "done", id]);

  say("The check runs in a throwaway checkout and fails, which reopens the task.");
  agentstate(["evaluate", "--evaluator", "none"], 1);

  say("The next session is told what failed.");
  agentstate(["brief"]);

  say("It mends the code, and now the task is verified.");
  save("token.mjs", "export const isValid = (token, now) => token.expires > now;\n");
  agentstate(["task", "done", id]);
  agentstate(["evaluate", "--evaluator", "none"]);
  agentstate(["task", "list", "--all"]);
  if (tasks()[0].status !== "verified") throw new Error("The task was not verified");
} finally {
  rmSync(project, { recursive: true, force: true });
}
