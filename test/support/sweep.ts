// Runs a command again and again from the same files, with a fault at each of its calls in turn.
import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { repoRoot } from "./sandbox.ts";

const HOOK_LOG = ".git/agentstate/hook-errors.json";
const NODE_OPTIONS = `--require ${JSON.stringify(join(repoRoot, "test/support/faults.cjs"))}`;

/** The environment in which a command meets `fault`, and lists its calls in the file `log`. */
export const withFault = (fault, log) => ({ NODE_OPTIONS, FAULT: fault, FAULT_LOG: log });

export const callsIn = (log) => readFileSync(log, "utf8").trimEnd().split("\n");

const VARIES =
  /\b[a-z]{1,3}-[0-9a-z]{8,9}\b|\d{4}-?\d\d-?\d\dT[\d:.]+Z|auto \w{4}|(?:\b\w\w\/)?[0-9a-f]{38,40}|(?<=tmp_obj_|agentstate\.)\w{8,10}\b|\d+-[\d-]*\w{8}\b/g;

/** Without the ids and times that differ from run to run. */
const steady = (text) => text.replace(VARIES, "…");

/** What a reader is told, and then what the history holds once a write has followed. Neither may need any help. */
export async function stateOf(project) {
  const tasks = await project.json("task", "list", "--all");
  await project.ok("next", "Carry on", "--seat", "bystander");
  const { stdout, stderr } = await project.sh(
    `git fsck --no-dangling >&2; cd .agentstate; git fsck --no-dangling >&2; git status --porcelain >&2
    git ls-files -z | xargs -0 grep -H ''; cd ../.git/agentstate/cache/sealed; grep -r '' --include '*.md'`,
  );
  if (stderr) throw new Error(stderr);
  return {
    listed: tasks.map(({ title, status }) => `${title}: ${status}`).sort(),
    state: steady(stdout).split("\n").sort(),
  };
}

const filesIn = (folder) =>
  new Map(
    readdirSync(folder, { recursive: true })
      // A killed command's git may still be renaming its files.
      .map((path) => [path, lstatSync(join(folder, path), { throwIfNoEntry: false })])
      .filter(([, stats]) => stats),
  );

/** Which files a run touched, and their sizes. Many faults leave the same, and the recovery from it is checked once. */
function traces(folder, before) {
  const after = filesIn(folder);
  const touched = [...after].flatMap(([path, stats]) => {
    if (stats.isDirectory()) return before.has(path) || /objects\/\w\w$/.test(path) ? [] : path;
    if (stats.mtimeMs === before.get(path)?.mtimeMs) return [];
    return `${path} ${/objects\/|tmp_obj_|cache\/|index/.test(path) ? "" : stats.size}`;
  });
  const gone = [...before.keys()].filter((path) => !after.has(path));
  return [...new Set(steady([...touched, ...gone.map((path) => `no ${path}`)].join("\n")).split("\n"))].sort().join();
}

/**
 * Every call meets an I/O error and a denied permission, and every change a full disk. At every change but a flush or a
 * cache's, the process is also killed, and the disk also fills for good.
 * A loop's later rounds, told by the calls around them, are left out.
 */
function faultsAt(calls, only) {
  const alike = calls.map((call) =>
    steady(call).replace(/(versions|dist|state-template|skills|staging|tasks|documents)\S*\/\S+/, "$1"),
  );
  const places = alike.map((_, index) => alike.slice(Math.max(0, index - 4), index + 5).join());
  return calls.flatMap((call, index) => {
    if (places.indexOf(places[index]) < index || !call.match(only)) return [];
    const isRead = call.startsWith("read");
    const faults = isRead ? [":EIO", ":EACCES"] : [":EIO", ":EACCES", ":ENOSPC"];
    if (!isRead && !/^change fsync|\.local\/cache/.test(call)) faults.push(":KILL", "+:ENOSPC");
    return faults.map((fault) => `${index + 1}${fault}`);
  });
}

const difference = (found, wanted) => {
  const [has, wants] = [found, wanted].map((part) => [part].flat());
  const missing = (some, others) => JSON.stringify(some.filter((line) => !others.includes(line))).slice(0, 400);
  return `has ${missing(has, wants)}, lacks ${missing(wants, has)}`;
};

/**
 * After each fault, each part of what `observe` returns must be as it is without the command or as it is with it, and the
 * latter if the command reported success: it exited 0, and nothing that it said `admits` a failure. `sample` takes that many
 * of the faults, by `seed`, and `only` is a pattern for their calls.
 */
export async function sweepFaults(
  project,
  { args, input, env, observe = stateOf, admits },
  { sample, seed = 1, only = "" } = {},
) {
  const { dir, sandbox } = project;
  const [saved, log] = ["saved", "calls"].map((name) => join(sandbox.root, name));
  await sandbox.exec("cp", ["-a", dir, saved]);
  const before = filesIn(saved);
  const reset = () => sandbox.exec("sh", ["-c", 'rm -rf "$0"; cp -a "$1" "$0"', dir, saved]);
  const attempt = async (fault) => {
    await reset();
    return project.run(...args, { input, env: { ...env, ...withFault(fault, log) } });
  };

  await reset();
  const old = await observe(project);
  const clean = await attempt("");
  if (clean.code !== 0) throw new Error(`${args.join(" ")} fails with no fault: ${clean.stderr}`);
  const all = faultsAt(callsIn(log), only);
  const wanted = await observe(project);
  if (isDeepStrictEqual(old, wanted)) throw new Error(`${args.join(" ")} changes nothing that is observed`);

  const outcome = { possible: all.length, injected: [], lost: [], wrong: [] };
  const observed = new Map();
  const some = (count) => fc.sample(fc.subarray(all, { minLength: count, maxLength: count }), { seed, numRuns: 1 })[0];
  for (const fault of sample < all.length ? some(sample) : all) {
    const { code, stdout, stderr } = await attempt(fault);
    const call = callsIn(log)[Number.parseInt(fault, 10) - 1];
    // Caches make some runs a few calls shorter.
    if (!call) continue;
    outcome.injected.push(fault);
    const where = `${fault} at ${call}, exit ${code}`;
    const hookLog = existsSync(join(dir, HOOK_LOG)) ? project.read(HOOK_LOG) : "";
    const admitted = admits?.(stdout + stderr + hookLog);
    if (/^ +at /m.test(stderr) || (code && !admitted && !/^agentstate: .*(injected|agentstate\/)/m.test(stderr)))
      outcome.wrong.push(`${where}: unclear error: ${stderr}${stdout}`.slice(0, 400));
    const left = traces(dir, before);
    if (!observed.has(left)) observed.set(left, await observe(project).catch((error) => error));
    const found = observed.get(left);
    if (found instanceof Error) outcome.wrong.push(`${where}: no recovery: ${found.message.slice(0, 400)}`);
    else {
      const isLike = (state, part) => isDeepStrictEqual(found[part], state[part]);
      const succeeded = code === 0 && !admitted;
      const part = Object.keys(wanted).find((name) => !isLike(wanted, name) && (succeeded || !isLike(old, name)));
      if (part)
        outcome[succeeded ? "lost" : "wrong"].push(`${where}: ${part} ${difference(found[part], wanted[part])}`);
    }
  }
  return outcome;
}
