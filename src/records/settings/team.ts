import * as v from "valibot";
import { redact } from "../../system/redact.ts";
import { positiveSchema, switchSchema } from "./schemas.ts";
import type { Setting } from "./setting.ts";

export const leaseMinutes: Setting<number> = {
  key: "lease-minutes",
  about: "How long a seat may be silent before another can take the task that it holds.",
  schema: positiveSchema,
  fallback: 30,
};

const remoteSchema = (): v.GenericSchema<unknown, string> =>
  v.pipe(
    v.string("it must be a URL, a path or a remote's name"),
    v.regex(/^[^\s-][^\n]*$/, "it must be a URL, a path or a remote's name"),
    v.check(
      (url) => !/^\w+:\/\/[^/@]*:[^/@]*@/.test(url) && redact(url) === url,
      "it must not hold a password or a token; use ssh or a git credential helper",
    ),
  );

export const remoteSetting: Setting<string | undefined> = {
  key: "remote",
  about: "Where `sync` sends the state: a git URL, a path, or the name of one of the project's remotes.",
  schema: remoteSchema,
  fallback: undefined,
  optIn: true,
};

export const privateRemoteSetting: Setting<string | undefined> = {
  key: "private-remote",
  about: "A remote that only you can read. `sync` sends it everything, your sessions, prompts and personal notes too.",
  schema: remoteSchema,
  fallback: undefined,
  optIn: true,
};

export const autoSync: Setting<boolean> = {
  key: "auto-sync",
  about: "Sync whenever the project is pushed, and between the runner's sessions.",
  schema: switchSchema,
  fallback: false,
  optIn: true,
};

export const syncTimeoutSeconds: Setting<number> = {
  key: "sync-timeout-seconds",
  about: "How long a remote may be silent before `sync` gives up.",
  schema: positiveSchema,
  fallback: 20,
};
