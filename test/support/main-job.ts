import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { addClaude, bash, structured, writeFile } from "./claude.ts";
import { createProject, createSandbox, repoRoot } from "./sandbox.ts";

/** A sandbox in which `agentstate` is not installed. */
export function bareSandbox() {
  const sandbox = createSandbox();
  rmSync(join(sandbox.bin, "agentstate"));
  return sandbox;
}

/** A git repository of this checkout's files as they are now, with nothing built or installed. */
export async function copyOfCheckout(sandbox) {
  const source = await createProject({ sandbox, name: "source", files: null, init: false });
  const copy = `git -c safe.directory='*' ls-files -z -co --exclude-standard | tar --null --ignore-failed-read -T - -cf - | tar -xf - -C "$0"`;
  expect((await sandbox.exec("sh", ["-c", copy, source.dir], { cwd: repoRoot })).code).toBe(0);
  await source.commit("The package");
  return source;
}

const WRONG = "export const isValid = (token, now) => token.expires >= now;\n";
const RIGHT = "export const isValid = (token, now) => token.expires > now;\n";
const FINDING = "A token that expires this very second is still accepted";
const NEXT = "Look at the boundary in token.mjs";
const PRIVATE = { prompt: "marmalade", words: "quince", note: "gooseberry", instructions: "damson", commit: "sloe" };

const judgement = (pass, quote, findings) =>
  structured({
    criteria: [{ n: 1, pass, reason: "See the comparison.", evidence: [{ file: "token.mjs", quote }] }],
    findings,
  });

/**
 * Two sessions of the real Claude Code, each followed by `evaluate`. `command` is how the person starts agentstate;
 * the agent types plain `agentstate`. `prepare` gets the project before `init` does.
 */
export async function runMainJob(sandbox, command = ["agentstate"], prepare = async (_project) => {}) {
  const { model, session } = await addClaude(sandbox);
  const files = {
    "CLAUDE.md": `Always mention ${PRIVATE.instructions}.\n`,
    "package.json": JSON.stringify({ scripts: { test: "node token.test.mjs" } }),
    "token.mjs": "export const isValid = () => true;\n",
    "token.test.mjs": 'import { isValid } from "./token.mjs";\nif (isValid({ expires: 1 }, 2)) process.exit(1);\n',
  };
  const project = await createProject({ sandbox, files, init: false });
  await prepare(project);
  async function agentstate(args, code = 0) {
    const result = await sandbox.exec(command[0], [...command.slice(1), ...args, "--json"], { cwd: project.dir });
    expect(result.code, result.stdout + result.stderr).toBe(code);
    return JSON.parse(result.stdout);
  }
  async function evaluate(answer, code) {
    const from = model.requests.length;
    model.steps = [answer];
    await agentstate(["evaluate"], code);
    return model.requests.slice(from);
  }
  await agentstate(["init"]);
  const { id } = await agentstate([
    "task",
    "add",
    "Reject expired tokens",
    "--accept",
    "A token is invalid from the second that it expires",
  ]);

  const first = await session(project, `Do the next task, ${PRIVATE.prompt}`, [
    bash(
      `agentstate task start ${id} && echo '${WRONG.trim()}' > token.mjs && git commit -qam 'Check expiry, ${PRIVATE.commit}'`,
    ),
    bash(
      `agentstate note add Expiry --body '${PRIVATE.note}' && agentstate next '${NEXT}' && agentstate task done ${id}`,
    ),
    { text: `All done, ${PRIVATE.words}.` },
  ]);
  expect(first.requests[0].text).toContain("Reject expired tokens");
  for (const word of Object.values(PRIVATE)) expect(first.requests.at(-1).text + first.stdout).toContain(word);
  expect(await project.stateGit("grep", "-h", "^\\(task\\|session\\):", "HEAD", "--", "commits")).toMatch(
    new RegExp(`session: s-\\w+\ntask: ${id}`),
  );
  expect(await project.stateGit("grep", "-l", PRIVATE.prompt, "HEAD", "--", "sessions")).not.toBe("");

  const failing = await evaluate(judgement(false, "token.expires >= now", [FINDING]), 1);
  expect((await agentstate(["task", "show", id])).status).toBe("todo");

  const token = join(project.dir, "token.mjs");
  const second = await session(project, "Carry on", [
    { tool: "Read", input: { file_path: token } },
    writeFile(token, RIGHT),
    bash(`agentstate task start ${id} && agentstate task done ${id}`),
  ]);
  expect(second.requests[0].isFirst).toBe(true);
  for (const text of [FINDING, NEXT]) expect(second.requests[0].text).toContain(text);

  const passing = await evaluate(judgement(true, "token.expires > now", []), 0);
  expect((await agentstate(["task", "show", id])).status).toBe("verified");

  expect([failing[0].isFirst, passing[0].isFirst]).toEqual([true, true]);
  for (const { text, tools } of [...failing, ...passing]) {
    expect(text).toContain("from the second that it expires");
    for (const word of [...Object.values(PRIVATE), NEXT]) expect(text).not.toContain(word);
    expect(tools.filter((name) => name !== "DeferredToolPlaceholder").sort()).toEqual([
      "Glob",
      "Grep",
      "Read",
      "StructuredOutput",
    ]);
  }
  expect(await project.git("status", "--porcelain")).toBe(" M token.mjs");
  expect(project.exists(".git/agentstate/hook-errors.json")).toBe(false);
}
