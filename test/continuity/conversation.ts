// One Claude Code process that takes several prompts, and the ways in which its session can end.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { onTestFinished, vi } from "vitest";
import { addClaude, bash, writeFile } from "../support/claude.ts";
import { createProject, createSandbox } from "../support/sandbox.ts";

export async function projectWithClaude({ init = [], files = {} } = {}) {
  const sandbox = createSandbox();
  const claude = await addClaude(sandbox);
  return { ...claude, project: await createProject({ sandbox, init, files: { "README.md": "# App\n", ...files } }) };
}

export function converse({ project, model }, { args = [], env = {} } = {}) {
  const streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
  const child = spawn(
    "claude",
    ["-p", ...streams, "--permission-mode", "acceptEdits", "--allowedTools=Bash", ...args],
    {
      cwd: project.dir,
      env: { ...project.sandbox.env, ...env },
      stdio: ["pipe", "pipe", "ignore"],
    },
  );
  const exited = once(child, "exit");
  onTestFinished(() => void child.kill("SIGKILL"));
  let endTurn = () => {};
  createInterface(child.stdout).on("line", (line) => JSON.parse(line).type === "result" && endTurn());
  return {
    /** Resolves, when the turn is over, with the requests that it made. */
    async say(content, ...steps) {
      const from = model.requests.length;
      model.steps = steps;
      const turn = new Promise((resolve) => {
        endTurn = resolve;
      });
      child.stdin.write(`${JSON.stringify({ type: "user", message: { role: "user", content } })}\n`);
      await Promise.race([turn, exited]);
      return model.requests.slice(from);
    },
    async end(signal) {
      if (signal) child.kill(signal);
      else child.stdin.end();
      await exited;
    },
  };
}

export const FACTS = {
  request: "Export the invoices as CSV for the auditors",
  correction: "use semicolons between the columns",
  "edited file": "invoice-export.js",
  "failing command": "sh verify-totals.sh",
  decision: "stream the rows instead of buffering them",
  "next step": "round the VAT before summing it",
};

const FILES = {
  "verify-totals.sh": "echo 'AssertionError: total is off by one cent'; exit 1\n",
  "deploy.sh": "touch .git/deploying; while [ -e .git/deploying ]; do sleep 0.1; done\n",
};

async function killDuringCommand(talk, project, signal) {
  const turn = talk.say("Ship what you have.", bash("sh deploy.sh"));
  await vi.waitUntil(() => project.exists(".git/deploying"), { timeout: 60_000 });
  await talk.end(signal);
  await turn;
}

/** Each returns true where the same process carries on. */
export const ENDINGS = {
  async handoff(talk) {
    const handoff = `agentstate handoff --did 'Drafted the exporter' --next '${FACTS["next step"]}'`;
    await talk.say("Save where you are.", bash(handoff));
    await talk.end();
  },
  "plain exit": (talk) => talk.end(),
  "/clear": (talk) => talk.say("/clear").then(() => true),
  compaction: (talk) => talk.say("/compact").then(() => true),
  "API error": (talk) => talk.say("Go on.", { status: 500 }).then(() => talk.end()),
  SIGTERM: (talk, project) => killDuringCommand(talk, project, "SIGTERM"),
  SIGKILL: (talk, project) => killDuringCommand(talk, project, "SIGKILL"),
};

/** Plants the facts with an agent that only speaks them, ends the session, and returns the next one's first request. */
export async function requestAfter(ending, { init = [], args = [] } = {}) {
  const world = await projectWithClaude({ init, files: FILES });
  const talk = converse(world, { args });
  await talk.say(
    `${FACTS.request}.`,
    writeFile(`${world.project.dir}/${FACTS["edited file"]}`, "export const rows = [];\n"),
    bash(FACTS["failing command"]),
    { text: `I decided to ${FACTS.decision}, because the ledger is large.` },
  );
  await talk.say(`No, ${FACTS.correction}.`, { text: `Understood. Next I will ${FACTS["next step"]}.` });
  const next = (await ENDINGS[ending](talk, world.project)) ? talk : converse(world, { args });
  const [first] = await next.say("Carry on.");
  await next.end();
  return { ...world, text: first.text, found: Object.keys(FACTS).filter((name) => first.text.includes(FACTS[name])) };
}
