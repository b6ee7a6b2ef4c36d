// The real Claude Code, talking to a scripted model on loopback.
import { clientProgram } from "../../scripts/clients.mjs";
import { DUMMY_KEY, following, startModel } from "./model.ts";
import { writeFiles } from "./sandbox.ts";

export { allText, bash, startModel, structured, writeFile } from "./model.ts";

/** Puts `claude` on the sandbox's PATH, pointed at a new scripted model. Call it before `agentstate init`. */
export async function addClaude(sandbox, { trusted = [`${sandbox.root}/app`] } = {}) {
  const model = await startModel();
  sandbox.addProgram("claude", clientProgram("claude"));
  Object.assign(sandbox.env, {
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: DUMMY_KEY,
    SHELL: `${sandbox.bin}/bash`,
    DISABLE_AUTOUPDATER: "1",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_MAX_RETRIES: "0",
  });
  writeFiles(sandbox.home, {
    ".claude.json": JSON.stringify({
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [DUMMY_KEY.slice(-20)], rejected: [] },
      projects: Object.fromEntries(trusted.map((folder) => [folder, { hasTrustDialogAccepted: true }])),
    }),
  });

  /** One headless session that follows `steps`. Resolves with its `requests`; the promise carries the `child`. */
  function session(project, prompt, steps = [], { args = ["--allowedTools", "Bash"], ...options } = {}) {
    const flags = ["-p", "--output-format", "json", "--permission-mode", "acceptEdits", ...args];
    return following(model, steps, () =>
      sandbox.exec("claude", flags, { cwd: project.dir, input: prompt, ...options }),
    );
  }
  return { model, session };
}
