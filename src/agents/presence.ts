import { checksum } from "../system/ids.ts";

/** Where clients give their session's id to the commands that an agent runs. */
export const SESSION_VARIABLES: string[] = [
  "CLAUDE_CODE_SESSION_ID",
  "CODEX_SESSION_ID",
  "COPILOT_AGENT_SESSION_ID",
  "GEMINI_SESSION_ID",
  "MUSE_SESSION_ID",
  "AGENTSTATE_SESSION",
];

/** Set in an agent's shell by clients that give no id there. */
export const PRESENCE_VARIABLES: string[] = ["CLAUDECODE", "GEMINI_CLI", "OPENCODE", "CURSOR_AGENT"];

/** The id of a session's record. It follows from the client's own random id, so that every process finds the same. */
export const sessionId = (clientSessionId: string): string => `s-${checksum(clientSessionId).slice(-9)}`;

export function sessionFromEnvironment(): { session?: string; byAgent: boolean } {
  const id = SESSION_VARIABLES.map((name) => process.env[name]).find(Boolean);
  return { session: id && sessionId(id), byAgent: Boolean(id) || PRESENCE_VARIABLES.some((name) => process.env[name]) };
}
