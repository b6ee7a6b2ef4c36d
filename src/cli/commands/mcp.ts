import type { Command } from "commander";

export function register(program: Command): void {
  program
    .command("mcp")
    .description("Serve the state to an agent over MCP on stdio; `init --mcp` registers it")
    .action(async () => (await import("../../mcp/server.ts")).serveMcp(program.opts().seat));
}
