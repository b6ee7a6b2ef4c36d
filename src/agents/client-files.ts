// What the clients' installs have in common.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../system/package.ts";
import { shellQuote } from "../system/text.ts";
import { type ConfigEntry, hookCommand, type Placement } from "./install.ts";

/** Every client but Claude Code loads skills from here. */
export const SHARED_SKILLS = ".agents/skills";

export const clientTemplate = (name: string): string =>
  readFileSync(join(packageRoot, "state-template", "clients", name), "utf8");

/** For a client that runs hooks in the person's own shell, which may be fish. */
export const inAnyShell = (client: string, event: string): string => `sh -c ${shellQuote(hookCommand(client, event))}`;

export type ListEntry = Extract<ConfigEntry, { items: unknown }>;

/** Hooks in Claude Code's layout. */
export const hookEntries = (
  events: object,
  handler: (event: string) => object,
  matchers: Record<string, string> = {},
): ListEntry[] =>
  Object.keys(events).map((event) => ({
    at: ["hooks", event],
    items: [{ ...(matchers[event] && { matcher: matchers[event] }), hooks: [{ type: "command", ...handler(event) }] }],
  }));

/** Registers the MCP server under `key`, where the person asked for it. */
export const serverEntries = (key: string, server: object | undefined): ConfigEntry[] =>
  server ? [{ at: [key, "agentstate"], value: server }] : [];

/** A file that holds nothing but MCP servers. */
export const serverFiles = (path: string, server: object | undefined): Placement[] =>
  server ? [{ path, format: "json", entries: serverEntries("mcpServers", server) }] : [];
