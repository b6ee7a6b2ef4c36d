// A scripted evaluator for `--evaluator-command`, and short ways to take a task through an evaluation.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "./sandbox.ts";

export const AS_AGENT = { env: { CLAUDECODE: "1" } };

/**
 * `judge(criterion, call)` runs in the evaluator's own process, in the checkout, and returns that criterion's entry
 * without its number. `call` has `prompt`, `count` (from 1) and `fs`. `extra` joins the answer.
 */
export function scriptEvaluator({ sandbox }, judge, extra = {}) {
  const name = `evaluator-${Math.random().toString(36).slice(2)}`;
  const log = join(sandbox.root, `${name}.log`);
  writeFiles(sandbox.root, {
    [`${name}.cjs`]: `
      const fs = require("node:fs");
      const prompt = fs.readFileSync(0, "utf8");
      fs.appendFileSync(${JSON.stringify(log)}, JSON.stringify(prompt) + "\\n");
      const count = fs.readFileSync(${JSON.stringify(log)}, "utf8").trim().split("\\n").length;
      const criteria = [...prompt.matchAll(/^(\\d+)\\. (.*)$/gm)].flatMap(([, n, text]) => {
        const entry = (${judge})(text, { prompt, count, fs });
        return entry ? { n: Number(n), reason: "Scripted.", ...entry } : [];
      });
      console.log(JSON.stringify({ criteria, findings: [], ...${JSON.stringify(extra)} }));`,
  });
  const command = `node ${join(sandbox.root, `${name}.cjs`)}`;
  const prompts = () =>
    existsSync(log)
      ? readFileSync(log, "utf8")
          .trim()
          .split("\n")
          .map((line) => JSON.parse(line))
      : [];
  return { command, flags: ["--evaluator-command", command], prompts };
}

/** Passes everything, on a real quote. */
export const approving = () => ({ pass: true, evidence: [{ file: "README.md", quote: "# App" }] });

export async function evaluate(project, ...args) {
  const { code, stdout, stderr } = await project.run("--json", "evaluate", ...args);
  const result = JSON.parse(stdout || "{}");
  if (!result.verdicts) throw new Error(`evaluate exited ${code}\n${stdout}${stderr}`);
  return { ...result, exit: code, verdict: result.verdicts[0], said: stdout };
}

export async function startTask(project, ...flags) {
  const { id } = await project.json("task", "add", "Mend the sum", ...flags);
  await project.ok("task", "start", id);
  return id;
}

/** Adds and starts a task, writes `files` as its work, and marks it done. */
export async function doTask(project, files, ...flags) {
  const id = await startTask(project, ...flags);
  project.write(files);
  await project.ok("task", "done", id);
  return id;
}

export const statusOf = async (project, id) => (await project.json("task", "show", id)).status;

export const configure = (project, yaml) => project.write({ ".agentstate/config.yaml": `format: 1\n${yaml}\n` });
