/** What an agent did with a tool, whatever its client calls the tool. */
export interface ToolCall {
  /** Pairs a call's start with its end. */
  id: string;
  kind: "command" | "edit" | "mcp" | "other";
  name: string;
  /** The command line, or an MCP call's arguments as JSON. */
  detail?: string;
  /** The files that an edit wrote. */
  files?: string[];
}

export type Happening =
  | { type: "start"; source: "startup" | "resume" | "clear" | "compact" }
  | { type: "prompt"; text: string; byPerson: boolean }
  | { type: "tool-start"; call: ToolCall }
  | {
      type: "tool-end";
      call: ToolCall;
      failed: boolean;
      output: string;
      /** The command goes on running, so its outcome is not known yet. */
      inBackground?: boolean;
      /** Holds the whole output, where the client cut it short. */
      outputFile?: string;
      /** Whether a reply's `output` can take its place. */
      replaceable?: boolean;
    }
  /** The turn ended. `continued` is set when a hook has already kept this turn going. */
  | { type: "stop"; lastWords: string; continued: boolean; backgroundWork: boolean }
  /** The turn was cut off: an API error, or the person's Esc. */
  | { type: "failure"; reason: string; lastWords?: string }
  /** The client is about to compact the conversation. If `inBackground`, only the context's usage tells when it has. */
  | { type: "compact"; inBackground?: boolean }
  | { type: "end"; reason: string }
  | { type: "subagent-start" }
  | { type: "subagent-stop"; agentType: string; lastWords: string };

/** A client's event, as the rest of the tool sees it. */
export type AgentEvent = Happening & {
  /** The client's own id for the session. Never empty: an event without one is dropped. */
  clientSession: string;
  cwd: string;
  /** The client's process, where it says. */
  pid?: number;
  /** Whether a person is at the terminal, where the client says. */
  attended?: boolean;
  transcript?: string;
  /** Set on events from inside a subagent. */
  subagent?: string;
  /** Set where text given at this event would not reach the model, so that what is owed to it stays owed. */
  deaf?: boolean;
  /** The client's own payload, for its adapter alone. */
  payload: Payload;
};

/** What a client writes in its transcript and tells no hook. */
export type Aside = { at: string } & (
  | { type: "outcome"; id: string; outcome: "ok" | "failed" | "refused"; gist?: string }
  /** What the person typed as they refused a call, or their answer to the agent's `question`. */
  | { type: "prompt"; text: string; question?: string }
  /** A prompt that the hook took for the person's, but that the agent had scheduled or another program had sent. */
  | { type: "untyped-prompt"; text: string }
);

export type Payload = Record<string, unknown>;

/** What a hook has to say. The adapter drops what its client cannot take at that event. */
export interface Reply {
  /** Text for the model. */
  context?: string;
  /** At a stop: keeps the turn going, for this reason. */
  block?: string;
  /** After a call whose output is `replaceable`: what the model gets in its place. */
  output?: string;
}

export interface ContextUsage {
  tokens: number;
  /** The count at which the client would compact, where that is known. */
  window?: number;
  /** Where it is not known: the lowest that it is likely to be. */
  windowAtLeast?: number;
  /** Names a compaction that has just happened, where the client has no event for it. */
  compaction?: string;
}

/** Payloads come from other programs, so each field is checked where it is used. */
export const textAt = (value: unknown, key: string): string => {
  const inner = (value as Payload | null | undefined)?.[key];
  return typeof inner === "string" ? inner : "";
};
