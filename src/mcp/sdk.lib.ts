import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema, type Tool } from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";

export type Definition = Tool;

export interface Answer {
  text: string;
  isError?: boolean;
}

/** Serves tools over stdio until the client closes it. `call` gets only arguments that fit the tool's schema. */
export async function serve(
  info: { name: string; version: string },
  tools: Definition[],
  call: (name: string, input: Record<string, unknown>) => Promise<Answer>,
): Promise<void> {
  const validator = new AjvJsonSchemaValidator();
  const server = new Server(info, { capabilities: { tools: {} }, jsonSchemaValidator: validator });
  const answer = (name: string, input: Record<string, unknown>): Answer | Promise<Answer> => {
    const schema = tools.find((tool) => tool.name === name)?.inputSchema;
    if (!schema)
      return { text: `There is no tool "${name}". Use ${tools.map((tool) => tool.name).join(", ")}.`, isError: true };
    const { errorMessage } = validator.getValidator(schema)(input);
    if (!errorMessage) return call(name, input);
    return {
      text: `Bad arguments: ${errorMessage}. It takes ${Object.keys(schema.properties ?? {}).join(", ") || "none"}.`,
      isError: true,
    };
  };
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
    const { text, isError } = await answer(params.name, params.arguments ?? {});
    return { content: [{ type: "text", text }], isError };
  });
  await server.connect(new StdioServerTransport());
}
