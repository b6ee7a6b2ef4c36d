// The four model APIs that the clients speak. Each reads a request, and writes a step as a JSON body or as events.
const OUTPUT_TOKENS = 10;

const anthropic = {
  path: /\/v1\/messages$/,
  turns: (body) => body.messages ?? [],
  isReply: ({ role }) => role === "assistant",
  tools: (body) => (body.tools ?? []).map(({ name }) => name),
  reply({ tool, input, text, tokens }, id, body) {
    const block = tool ? { type: "tool_use", id: `toolu_${id}`, name: tool, input } : { type: "text", text };
    const stop_reason = tool ? "tool_use" : "end_turn";
    const usage = { input_tokens: tokens, output_tokens: OUTPUT_TOKENS };
    const message = { id: `msg_${id}`, type: "message", role: "assistant", model: body.model, usage };
    if (!body.stream) return { ...message, content: [block], stop_reason };
    const delta = tool
      ? { type: "input_json_delta", partial_json: JSON.stringify(input) }
      : { type: "text_delta", text };
    return [
      { type: "message_start", message: { ...message, content: [], stop_reason: null } },
      { type: "content_block_start", index: 0, content_block: { ...block, ...(tool ? { input: {} } : { text: "" }) } },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: OUTPUT_TOKENS } },
      { type: "message_stop" },
    ];
  },
};

const responses = {
  path: /\/responses$/,
  turns: (body) => body.input ?? [],
  isReply: ({ role, type }) => role === "assistant" || /_call$/.test(type),
  tools: (body) => (body.tools ?? []).map(({ name, type }) => name ?? type),
  reply({ tool, namespace, input, text, tokens }, id) {
    const item = tool
      ? { type: "function_call", call_id: `call_${id}`, name: tool, namespace, arguments: JSON.stringify(input) }
      : { type: "message", role: "assistant", id: `msg_${id}`, content: [{ type: "output_text", text }] };
    const usage = { input_tokens: tokens, output_tokens: OUTPUT_TOKENS, total_tokens: tokens + OUTPUT_TOKENS };
    return [
      { type: "response.created", response: { id: `resp_${id}` } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id: `resp_${id}`, usage } },
    ];
  },
};

const chatCompletions = {
  path: /\/chat\/completions$/,
  turns: anthropic.turns,
  isReply: anthropic.isReply,
  tools: (body) => (body.tools ?? []).map((tool) => (tool.function ?? tool.custom).name),
  reply({ tool, input, text, tokens }, id, body) {
    const call = { index: 0, id: `call_${id}`, type: "function" };
    const message = tool
      ? { role: "assistant", tool_calls: [{ ...call, function: { name: tool, arguments: JSON.stringify(input) } }] }
      : { role: "assistant", content: text };
    const finish_reason = tool ? "tool_calls" : "stop";
    const usage = { prompt_tokens: tokens, completion_tokens: OUTPUT_TOKENS, total_tokens: tokens + OUTPUT_TOKENS };
    const head = { id: `chat_${id}`, created: 1, model: body.model };
    if (!body.stream)
      return { ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason }], usage };
    const chunk = { ...head, object: "chat.completion.chunk" };
    return [
      { ...chunk, choices: [{ index: 0, delta: message }] },
      { ...chunk, choices: [{ index: 0, delta: {}, finish_reason }], usage },
      "[DONE]",
    ];
  },
};

const gemini = {
  path: /:(streamG|g)enerateContent$/,
  turns: (body) => body.contents ?? [],
  isReply: ({ role }) => role === "model",
  tools: (body) => (body.tools ?? []).flatMap(({ functionDeclarations = [] }) => functionDeclarations).map(nameOf),
  reply({ tool, input, text, tokens }, _id, _body, path) {
    const parts = [tool ? { functionCall: { name: tool, args: input } } : { text }];
    const answer = {
      candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }],
      usageMetadata: {
        promptTokenCount: tokens,
        candidatesTokenCount: OUTPUT_TOKENS,
        totalTokenCount: tokens + OUTPUT_TOKENS,
      },
    };
    return path.includes(":stream") ? [answer] : answer;
  },
};

const nameOf = ({ name }) => name;

export const WIRE_FORMATS = [anthropic, responses, chatCompletions, gemini];
