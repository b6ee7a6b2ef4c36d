import type { Command } from "commander";
import { serveMcp } from "../../mcp/server.ts";

export function register(program: Command): void {
  program
    .command("mcp")
    .description("Serve the state to an agent over MCP on stdio; `init --mcp` registers it")
    .action(async () => serveMcp(program.opts().seat));
}
