// The real Claude Code, talking to a scripted model on loopback.
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { clientProgram } from "../../scripts/clients.mjs";
import { writeFiles } from "./sandbox.ts";

const DUMMY_KEY = "dummy-key-for-the-scripted-model";

export const bash = (command, rest = {}) => ({ tool: "Bash", input: { command }, ...rest });
export const writeFile = (file_path, content, rest = {}) => ({ tool: "Write", input: { file_path, content }, ...rest });
export const structured = (input, rest = {}) => ({ tool: "StructuredOutput", input, ...rest });

/**
 * Each agent request takes the next step: `{text}`, `{tool, input}` or `{status, headers}`, with optional `tokens`,
 * or a function of the request that returns one (and may wait, or kill something). With no step left, `fallback` answers.
 * `requests` holds the agent's requests as `{body, text, tools, isFirst}`; titles and summaries use no step.
 */
export async function startModel() {
  const model = { url: "", steps: [], requests: [], summaries: 0, fallback: { text: "Finished." } };
  let replies = 0;

  async function choose(body) {
    const messages = body.messages ?? [];
    const lastReply = messages.findLastIndex(({ role }) => role === "assistant");
    if (JSON.stringify(messages.slice(lastReply + 1)).includes("create a detailed summary")) {
      model.summaries++;
      return { text: "<summary>Some work was done.</summary>" };
    }
    if (!body.tools?.length) return { text: '{"title":"Scripted"}' };
    const request = { body, text: allText(body), tools: body.tools.map(({ name }) => name), isFirst: lastReply < 0 };
    model.requests.push(request);
    const step = model.steps.shift() ?? model.fallback;
    return typeof step === "function" ? step(request) : step;
  }

  const server = createServer(async (request, response) => {
    const raw = Buffer.concat(await request.toArray()).toString();
    const sendJson = (status, value, headers) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
    const path = request.url.split("?")[0];
    if (path === "/v1/messages/count_tokens") return sendJson(200, { input_tokens: 100 });
    if (path !== "/v1/messages") return sendJson(404, {});
    const body = JSON.parse(raw);
    const step = await choose(body);
    if (step.status) {
      const type = { 401: "authentication_error", 429: "rate_limit_error" }[step.status] ?? "api_error";
      return sendJson(step.status, { type: "error", error: { type, message: "scripted failure" } }, step.headers);
    }
    const id = `${process.pid}_${++replies}`;
    const block = step.tool
      ? { type: "tool_use", id: `toolu_${id}`, name: step.tool, input: step.input }
      : { type: "text", text: step.text };
    const stop_reason = step.tool ? "tool_use" : "end_turn";
    const message = {
      id: `msg_${id}`,
      type: "message",
      role: "assistant",
      model: body.model,
      usage: { input_tokens: step.tokens ?? 100, output_tokens: 10 },
    };
    if (!body.stream) return sendJson(200, { ...message, content: [block], stop_reason });
    const events = {
      message_start: { message: { ...message, content: [], stop_reason: null } },
      content_block_start: { index: 0, content_block: step.tool ? { ...block, input: {} } : { ...block, text: "" } },
      content_block_delta: {
        index: 0,
        delta: step.tool
          ? { type: "input_json_delta", partial_json: JSON.stringify(step.input) }
          : { type: "text_delta", text: step.text },
      },
      content_block_stop: { index: 0 },
      message_delta: { delta: { stop_reason }, usage: { output_tokens: 10 } },
      message_stop: {},
    };
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(
      Object.entries(events)
        .map(([type, data]) => `event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`)
        .join(""),
    );
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  model.url = `http://127.0.0.1:${server.address().port}`;
  return model;
}

/** Every string in a request, so that a test need not know where the client puts context. */
export const allText = (value) =>
  typeof value === "string"
    ? value
    : Object.values(value ?? {})
        .map(allText)
        .join("\n");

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
    const from = model.requests.length;
    model.steps = [...steps];
    const flags = ["-p", "--output-format", "json", "--permission-mode", "acceptEdits", ...args];
    const running = sandbox.exec("claude", flags, { cwd: project.dir, input: prompt, ...options });
    return Object.assign(
      running.then((result) => ({ ...result, requests: model.requests.slice(from) })),
      { child: running.child },
    );
  }
  return { model, session };
}
