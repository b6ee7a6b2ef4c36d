import { join } from "node:path";
import * as v from "valibot";
import { lineEndingOf } from "../../markdown/edit.ts";
import { readMapping, spliceMapping } from "../../markdown/yaml.ts";
import { CACHE_VERSION } from "../../store/listing-cache.ts";
import { CONFIG_FILE } from "../../store/location.ts";
import { UserError } from "../../system/errors.ts";
import { readCache, readIfPresent, replaceFile, writeCache } from "../../system/files.ts";
import { lineAt } from "../../system/text.ts";
import { UnreadableError } from "../kind.ts";
import { orReport, reading, readText } from "../read.ts";
import type { State } from "../state.ts";
import { putFile, type Transaction } from "../transaction.ts";

export interface Setting<Value = unknown> {
  /** A top-level key of config.yaml, in kebab case. */
  key: string;
  /** One sentence, for `agentstate config` and the manual. */
  about: string;
  /** A function, so that only the schemas in use are built. */
  schema: () => v.GenericSchema<unknown, Value>;
  fallback: Value;
  /**
   * A switch that makes hooks run something or reach the network. It is kept beside the history, where a sandboxed
   * agent and `sync` cannot set it.
   */
  optIn?: true;
}

export interface Config {
  values: Record<string, unknown>;
  lines: Record<string, number>;
}

export function parseConfig(text: string): Config {
  const { values, spans } = reading(CONFIG_FILE, () => readMapping(text, "core"));
  return { values, lines: Object.fromEntries(Object.entries(spans).map(([key, [at]]) => [key, lineAt(text, at)])) };
}

let last: { text: string; config: Config } | undefined;

export function readConfig(state: State): Config {
  const text = readText(state, CONFIG_FILE) ?? "";
  if (last?.text !== text) last = { text, config: cachedConfig(state, text) };
  return last.config;
}

function cachedConfig(state: State, text: string): Config {
  const file = join(state.local, "cache", "config.json");
  const cached = readCache<{ reader: string; text: string; config: Config }>(file);
  if (cached?.reader === CACHE_VERSION && cached.text === text) return cached.config;
  const config = parseConfig(text);
  writeCache(file, { reader: CACHE_VERSION, text, config });
  return config;
}

const optInFile = ({ history }: State): string => join(history, "opt-ins.json");

function readOptIns(state: State): Record<string, unknown> {
  try {
    return JSON.parse(readIfPresent(optInFile(state)) ?? "{}");
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new UserError(
      "unreadable",
      `${optInFile(state)} is not valid JSON.`,
      "Mend or delete it; `agentstate config` writes it.",
    );
  }
}

/** A setting's value in a config, or an error that names its line. */
export function settingIn<Value>({ values, lines }: Config, { key, schema, fallback }: Setting<Value>): Value {
  if (values[key] == null) return fallback;
  const parsed = v.safeParse(schema(), values[key]);
  if (parsed.success) return parsed.output;
  throw new UnreadableError({
    path: CONFIG_FILE,
    line: lines[key] ?? 1,
    message: `\`${key}\`: ${parsed.issues[0].message}`,
  });
}

/** Throws where the settings cannot be read: grading with a default in place of the person's checks would be wrong. */
export const readSetting = <Value>(state: State, setting: Setting<Value>): Value =>
  settingIn(setting.optIn ? { values: readOptIns(state), lines: {} } : readConfig(state), setting);

/** For work that must go on while the settings are broken. The problem is still reported. */
export const settingOrFallback = <Value>(state: State, setting: Setting<Value>): Value =>
  orReport(state, () => readSetting(state, setting)) ?? setting.fallback;

/** Sets a value or, with undefined, returns to the default. Comments in config.yaml stay. */
export function putSetting(tx: Transaction, { key, schema, optIn }: Setting, value: unknown): void {
  const parsed = value === undefined ? undefined : v.safeParse(schema(), value);
  if (parsed?.issues)
    throw new UserError(
      "bad-setting",
      `\`${key}\`: ${parsed.issues[0].message}`,
      "Run `agentstate config` to see the settings.",
      2,
    );
  if (optIn) {
    if (tx.byAgent)
      throw new UserError(
        "person-only",
        `Only the person can set \`${key}\`.`,
        "Ask them to run this in their own terminal.",
      );
    replaceFile(optInFile(tx), `${JSON.stringify({ ...readOptIns(tx), [key]: value }, null, 2)}\n`, { durable: true });
    return;
  }
  const text = readText(tx, CONFIG_FILE) ?? "";
  putFile(
    tx,
    CONFIG_FILE,
    // An empty list means "none", where no value at all may mean "detect it".
    reading(CONFIG_FILE, () => spliceMapping(text, key, value, lineEndingOf(text), { keepsEmptyLists: true })),
  );
}
