// A scripted model on loopback, for any of the clients.
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { WIRE_FORMATS } from "./wire.ts";

export const DUMMY_KEY = "dummy-key-for-the-scripted-model";

/** Steps name Claude Code's tools. `startModel`'s `translate` turns them into another client's. */
export const bash = (command, rest = {}) => ({ tool: "Bash", input: { command }, ...rest });
export const writeFile = (file_path, content, rest = {}) => ({ tool: "Write", input: { file_path, content }, ...rest });
export const structured = (input, rest = {}) => ({ tool: "StructuredOutput", input, ...rest });

const ASKS_FOR_SUMMARY =
  /create a detailed summary|CONTEXT CHECKPOINT COMPACTION|(generate|Critically evaluate) [^"]*<state_snapshot>|detailed summary of the conversation|anchored summary/i;
const SUMMARY = "<summary><state_snapshot>Some work was done.</state_snapshot></summary>";

/**
 * Each agent request takes the next step: `{text}`, `{tool, input}` or `{status, headers, error}`, with optional `tokens`,
 * or a function of the request that returns one (and may wait, or kill something). With no step left, `fallback` answers.
 * `requests` holds the agent's requests as `{body, text, tools, isFirst}`; titles and summaries use no step.
 */
export async function startModel(translate = (step) => step) {
  const model = { url: "", steps: [], requests: [], summaries: 0, fallback: { text: "Finished." } };
  let replies = 0;

  async function choose(format, body) {
    const [turns, tools] = [format.turns(body), format.tools(body)];
    const lastReply = turns.findLastIndex(format.isReply);
    if (ASKS_FOR_SUMMARY.test(JSON.stringify(turns.slice(lastReply + 1)))) {
      model.summaries++;
      return { text: SUMMARY };
    }
    if (!tools.length) return { text: '{"title":"Scripted"}' };
    const request = { body, text: allText(body), tools, isFirst: lastReply < 0 };
    model.requests.push(request);
    const step = model.steps.shift() ?? model.fallback;
    return translate(typeof step === "function" ? await step(request) : step);
  }

  const server = createServer(async (request, response) => {
    const raw = Buffer.concat(await request.toArray()).toString();
    const sendJson = (status, value, headers) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
    const path = request.url.split("?")[0];
    if (/count_?tokens$/i.test(path)) return sendJson(200, { input_tokens: 100, totalTokens: 100 });
    const format = request.method === "POST" && WIRE_FORMATS.find((candidate) => candidate.path.test(path));
    if (!format) return sendJson(404, {});
    const body = JSON.parse(raw);
    const step = await choose(format, body);
    if (step.status) {
      const type = { 401: "authentication_error", 429: "rate_limit_error" }[step.status] ?? "api_error";
      const error = { type, code: step.status, message: "scripted failure", ...step.error };
      return sendJson(step.status, { type: "error", error }, step.headers);
    }
    const reply = format.reply({ ...step, tokens: step.tokens ?? 100 }, `${process.pid}_${++replies}`, body, path);
    if (!Array.isArray(reply)) return sendJson(200, reply);
    response.writeHead(200, { "content-type": "text/event-stream" }).end(reply.map(serverSentEvent).join(""));
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  model.url = `http://127.0.0.1:${server.address().port}`;
  return model;
}

const serverSentEvent = (data) =>
  `${data.type ? `event: ${data.type}\n` : ""}data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`;

/** Every string in a request, so that a test need not know where the client puts context. */
export const allText = (value) =>
  typeof value === "string"
    ? value
    : Object.values(value ?? {})
        .map(allText)
        .join("\n");

/** Runs a client with its model following `steps`. Resolves with its `requests`; the promise carries the `child`. */
export function following(model, steps, start) {
  const from = model.requests.length;
  model.steps = [...steps];
  const running = start();
  return Object.assign(
    running.then((result) => ({ ...result, requests: model.requests.slice(from) })),
    { child: running.child },
  );
}
