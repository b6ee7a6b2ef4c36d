import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { readSetting } from "../../records/settings/setting.ts";
import { privateRemoteSetting, remoteSetting, syncTimeoutSeconds } from "../../records/settings/team.ts";
import type { State } from "../../records/state.ts";
import { UserError } from "../../system/errors.ts";
import { nulSeparated, tryGit, WITHOUT_HOOKS } from "../../system/git.ts";
import { redact } from "../../system/redact.ts";
import { clip, printable } from "../../system/text.ts";

export interface Remote {
  url: string;
  /** Whether the person has named it as theirs alone, so that it gets the private files too. */
  isPrivate: boolean;
  /** Whether the project's code lives there too. */
  isProjects: boolean;
  /** Carries the project's own git settings for reaching servers, which the history's repository would not see. */
  env: NodeJS.ProcessEnv;
  silenceMs: number;
}

const REMOTE_URL = /^remote\.(.+)\.url$/;
const LONGEST_TRANSFER_MS = 30 * 60_000;
const PROGRESS_LINE =
  /^(?:remote: )?(?:(?:Enumerating|Counting|Compressing|Writing|Receiving|Unpacking) objects|Resolving deltas|Delta compression|Total |To |hint:)/;

/** Git takes anything with a colon before its first slash for a URL. */
export const absoluteUrl = (url: string, from: string): string =>
  /^[^/]{2,}:|^~/.test(url) && !existsSync(resolve(from, url)) ? url : resolve(from, url);

export const hasRemote = (state: State): boolean =>
  Boolean(readSetting(state, remoteSetting) ?? readSetting(state, privateRemoteSetting));

/** The remotes that the person has set, the private one first. Where both settings name one, it is private. */
export async function findRemotes(state: State): Promise<Remote[]> {
  const own = await resolveRemote(state, readSetting(state, privateRemoteSetting), true);
  const shared = await resolveRemote(state, readSetting(state, remoteSetting), false);
  return [own, shared?.url === own?.url ? undefined : shared].filter((remote) => remote !== undefined);
}

/** The remote that decides holds: the team's, or else the private one. */
export const findRemote = async (state: State): Promise<Remote | undefined> => (await findRemotes(state)).at(-1);

/** `named` is a URL, a path, or the name of one of the project's remotes. */
async function resolveRemote(state: State, named: string | undefined, isPrivate: boolean): Promise<Remote | undefined> {
  if (!named) return undefined;
  const wanted = "^(remote\\..*\\.url|(credential|http|url|ssh)\\..*|core\\.sshcommand)$";
  const { stdout } = await tryGit(["config", "--local", "--includes", "-z", "--get-regexp", wanted], {
    cwd: state.project.root,
  });
  const settings = nulSeparated(stdout.toString()).map((entry) => {
    const [key = "", value = "true"] = entry.split(/\n(.*)/s);
    return { key, value, remote: key.match(REMOTE_URL)?.[1] };
  });
  const absolute = (url: string): string => absoluteUrl(url, dirname(state.folder));
  const plain = (url: string): string => absolute(url).replace(/(?:\.git)?\/*$/, "");
  const url = absolute(settings.find(({ remote }) => remote === named)?.value ?? named);
  const env: NodeJS.ProcessEnv = {};
  let count = Number(process.env.GIT_CONFIG_COUNT) || 0;
  for (const { key, value } of settings.filter(({ remote }) => !remote))
    Object.assign(env, {
      [`GIT_CONFIG_KEY_${count}`]: key,
      [`GIT_CONFIG_VALUE_${count}`]: value,
      GIT_CONFIG_COUNT: String(++count),
    });
  return {
    url,
    isPrivate,
    isProjects: settings.some(({ remote, value }) => remote && plain(value) === plain(url)),
    env,
    silenceMs: readSetting(state, syncTimeoutSeconds) * 1000,
  };
}

const SAFE = "Your work is saved here, and the next sync catches up.";

export function remoteFailure({ url }: Remote, said: string): UserError {
  const failure = (code: string, what: string, hint: string): UserError =>
    new UserError(code, redact(`${what}: ${said}`), `${hint} ${SAFE}`);
  if (
    /Permission denied|Authentication failed|could not read (?:Username|Password)|Host key verification|error: 40[13]/i.test(
      said,
    )
  )
    return failure(
      "remote-refused",
      `Signing in to ${url} failed`,
      "Make `git ls-remote` work there without a prompt: use ssh-agent or a credential helper.",
    );
  if (/rejected\]|fsck error/.test(said))
    return failure("remote-rejected", `The transfer with ${url} was rejected`, "Check what that repository allows.");
  return failure("remote-unreachable", `Could not reach ${url}`, "Check the network and `agentstate config remote`.");
}

/** Runs a fetch or a push, and gives git's complaint if it failed. A server that falls silent is given up on. */
async function talk(remote: Remote, repository: string, args: string[]): Promise<string | undefined> {
  const stop = new AbortController();
  const silence = setTimeout(() => stop.abort(), Math.min(remote.silenceMs, LONGEST_TRANSFER_MS));
  let said = "";
  const onOutput = (chunk: Buffer): void => {
    silence.refresh();
    said = (said + chunk).slice(-4000);
  };
  const settings = ["-c", "fetch.fsckObjects=true", "-c", "protocol.ext.allow=never", ...WITHOUT_HOOKS];
  const { code, timedOut } = await tryGit([`--git-dir=${repository}`, ...settings, ...args], {
    cwd: repository,
    env: remote.env,
    onOutput,
    signal: stop.signal,
    timeoutMs: LONGEST_TRANSFER_MS,
  }).finally(() => clearTimeout(silence));
  if (code === 0) return undefined;
  if (stop.signal.aborted || timedOut)
    throw remoteFailure(remote, `it gave no answer for ${remote.silenceMs / 1000} seconds.`);
  const lines = printable(said).split("\n");
  return (
    clip(lines.filter((line) => line.trim() && !PROGRESS_LINE.test(line)).join("\n"), 1000) || `git exited ${code}.`
  );
}

const QUIETLY = ["--progress", "--no-recurse-submodules"];

/** Refs that match a pattern and are gone from the remote are removed here. */
export async function fetchRefs(remote: Remote, repository: string, refspecs: string[]): Promise<void> {
  const flags = [...QUIETLY, "--prune", "--no-prune-tags", "--no-tags", "--no-write-fetch-head", "--no-auto-gc"];
  const complaint = await talk(remote, repository, ["fetch", ...flags, "--", remote.url, ...refspecs]);
  if (complaint) throw remoteFailure(remote, complaint);
}

/** Gives git's complaint, since losing a race to another machine looks like any other refusal. */
export const pushRefs = (remote: Remote, repository: string, refspecs: string[]): Promise<string | undefined> =>
  talk(remote, repository, [
    "push",
    ...QUIETLY,
    "--no-verify",
    "--no-follow-tags",
    "--no-signed",
    "--",
    remote.url,
    ...refspecs,
  ]);
