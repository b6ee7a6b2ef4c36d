// A sample of the faults for each kind of write, chosen by FAULT_SEED. With FAULTS=all, every one, or every one at
// the calls that match FAULT_AT.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, test } from "vitest";
import { playSession } from "../continuity/support.ts";
import { everythingIn, pretendOldGit, SETTINGS } from "../setup/support.ts";
import { createProject, createSandbox } from "../support/sandbox.ts";
import { callsIn, stateOf, sweepFaults, withFault } from "../support/sweep.ts";

const { FAULTS = "5", FAULT_SEED = "1", FAULT_AT: only } = process.env;
const namesFile = (said) => /left alone: .*injected/.test(said);
const OLD = ".agentstate/tasks/old.md";

/** A state with one task. Git's sample hooks would only make each copy slower. */
async function withState(project) {
  await project.ok("init", "--agent", "none");
  await project.sh("rm -rf .git/hooks");
  project.write({ [OLD]: "# Old\n\n## Acceptance\n- check: `true`\n" });
  await project.ok("status");
}

const stateWithout = (lines) => async (project) => {
  const { listed, state } = await stateOf(project);
  return { listed, state: state.filter((line) => !lines.test(line)) };
};

const snapshots = async (project) => ({
  snapshots: (await project.json("snapshot", "list")).snapshots.map(({ id }) => id).join("\n"),
  status: await project.git("status", "--porcelain"),
});

async function inSession(project, event, fields) {
  await withState(project);
  const session = playSession(project, "one");
  await session.prompt("Mend the parser");
  await session.edit("parser.js", "half done");
  const input = JSON.stringify({ session_id: "one", cwd: project.dir, ...fields });
  const record = `.agentstate/sessions/${session.id}.md`;
  // A hook always exits 0. It logs its failures, and the record names the files that a snapshot leaves out.
  return {
    session,
    args: ["hook", "claude", event],
    input,
    env: { CLAUDE_PID: String(process.pid) },
    admits: (said) =>
      said.includes("injected") || (project.exists(record) && project.read(record).includes("cannot be read")),
  };
}

/** The person's settings, a shell hook that gets a line, and a linked one that is moved aside. */
async function withOwnFiles(project) {
  await pretendOldGit(project.sandbox);
  project.write({
    ".git/hooks": null,
    [SETTINGS]: '{"model": "opus"}',
    ".git/hooks/post-merge": "#!/bin/sh\necho merged\n",
    ".git/hooks/dispatch": "#!/bin/sh\necho dispatched\n",
  });
  symlinkSync("dispatch", join(project.dir, ".git/hooks/post-commit"));
  // An empty folder may stay behind.
  const files = () =>
    Object.entries(everythingIn(project)).flatMap(([path, file]) => (/^40/.test(file) ? [] : `${path} ${file}`));
  return async () => {
    const [settings, hook] = [SETTINGS, ".git/hooks/post-merge"].map(project.read);
    const ownHookRuns = (await project.sh("AGENTSTATE=off .git/hooks/post-commit")).stdout;
    await project.ok("init");
    // The hook that is moved aside gets a link to each neighbour that it had at that moment.
    const afterInit = files().filter((file) => !/before-agentstate\S* 120777 \.\.\/hooks\//.test(file));
    await project.ok("uninstall");
    await project.stateGit("fsck");
    return { settings, hook, ownHookRuns, afterInit, afterUninstall: files() };
  };
}

const command =
  (...args) =>
  async (project) => {
    await withState(project);
    return { args };
  };

const KINDS = {
  "a new record": command("task", "add", "New"),
  "an edit with a sealed record": async (project) => ({
    ...(await command("task", "start", "old")(project)),
    // Where no snapshot can be made, the task starts all the same, and is graded against the commit.
    observe: stateWithout(/^frozen.*:code:/),
  }),
  "a setting": command("config", "checks", "make test"),
  async "an opt-in"(project) {
    await withState(project);
    await project.ok("config", "auto-sync", "false");
    return {
      args: ["config", "commit-on-branch", "true"],
      observe: async () => ({ settings: await project.ok("config") }),
    };
  },
  async "a hand edit's commit"(project) {
    await withState(project);
    project.write({ [OLD]: "# Retitled\n", ".agentstate/tasks/typed.md": "# Typed\n" });
    return { args: ["progress", "Tidied up"] };
  },
  async "a removal, by undo"(project) {
    await withState(project);
    await project.ok("task", "add", "Mistake");
    return { args: ["undo"] };
  },
  async "the recovery of a killed write"(project) {
    await withState(project);
    const log = join(project.sandbox.root, "killed");
    const block = (why, fault) => project.run("task", "block", "old", "--why", why, { env: withFault(fault, log) });
    for (const why of ["First", "Second"]) await block(why, "");
    await block("Third", `${callsIn(log).indexOf(`change rename ${OLD}`) + 1}:KILL`);
    if (!project.exists(".git/agentstate/intent.json")) throw new Error("The write was not cut off half way");
    return { args: ["progress", "Recovered"] };
  },
  async "the return of a deleted folder"(project) {
    await withState(project);
    project.write({ ".agentstate": null });
    return { args: ["progress", "Back again"] };
  },
  async "a handoff, with its next action and snapshot"(project) {
    await withState(project);
    project.write({ "parser.js": "half done" });
    return {
      args: ["handoff", "--did", "Wrote the lexer in parser.js", "--next", "Add the grammar rules to parser.js"],
      // What the tool adds about the code is left out where the code cannot be read. The capsule matters more.
      observe: stateWithout(/^handoffs.*(:snapshot:|:files:|: {2}- \w+ parser\.js|Changed files|:- parser|:$)/),
    };
  },
  async "a hook's journal"(project) {
    const { session, ...hook } = await inSession(project, "UserPromptSubmit", { prompt: "Then the lexer" });
    const observe = async () => {
      await session.stop("Done");
      return { prompts: session.record().match(/^(Mend the parser|Then the lexer|Done)$/gm) };
    };
    return { ...hook, observe };
  },
  async "a stop's checkpoint and snapshot"(project) {
    const { session, ...hook } = await inSession(project, "Stop", { last_assistant_message: "Half done" });
    const observe = async () => {
      const code = await snapshots(project);
      await stateOf(project);
      const recorded = project.exists(`.agentstate/sessions/${session.id}.md`);
      await session.stop("Half done");
      return { ...code, recorded, afterNextStop: (await stateOf(project)).state };
    };
    return { ...hook, observe };
  },
  async "a restore of state and code"(project) {
    await withState(project);
    const point = await project.stateGit("rev-parse", "HEAD");
    await project.ok("task", "edit", "old", "--title", "Retitled");
    project.write({ "README.md": "Unsaved work" });
    const observe = async () => {
      const { stdout } = await project.sh(
        "cat README.md; export GIT_DIR=.git/agentstate-store/snapshots; git for-each-ref --format='%(refname):README.md' | xargs -r git show",
      );
      return { ...(await stateOf(project)), code: project.read("README.md"), kept: stdout.includes("Unsaved work") };
    };
    return {
      args: ["restore", point, "--state", "--code"],
      observe,
      admits: (said) => said.includes("Left untouched"),
    };
  },
  async "an import of many files"(project) {
    await withState(project);
    project.write({ "TODO.md": Array.from({ length: 66 }, (_, n) => `- [ ] Job ${n}\n`).join("") });
    // Which six tasks it names depends on their times.
    return { args: ["import", "TODO.md"], observe: stateWithout(/^PROGRESS\.md/) };
  },
  async "a sync's merge"(project) {
    await withState(project);
    const remote = join(project.dir, ".git/shared.git");
    await project.git("init", "-q", "--bare", remote);
    await project.ok("sync", "--remote", remote);
    const other = await createProject({ sandbox: project.sandbox, name: "other", init: ["--remote", remote] });
    await other.ok("task", "edit", "old", "--priority", "0", "--check", "their-check");
    await other.ok("task", "add", "Theirs");
    await other.ok("sync");
    await project.ok("task", "edit", "old", "--title", "Retitled");
    const observe = async () => {
      const { listed } = await stateOf(project);
      const merged = project.read(OLD).match(/priority.*|# Retitled|their-check/g);
      const waits = (await project.ok("review")).includes("their-check");
      const sent = await project.git("-C", remote, "grep", "-h", "^# Retitled", "agentstate-state").catch(() => "");
      await project.ok("sync");
      return { listed, merged, waits, sent };
    };
    return { args: ["sync"], observe };
  },
  "init's edits of the person's files": async (project) => ({
    args: ["init"],
    admits: namesFile,
    observe: await withOwnFiles(project),
  }),
  async "uninstall's edits of them"(project) {
    const observe = await withOwnFiles(project);
    await project.ok("init");
    return { args: ["uninstall"], observe, admits: namesFile };
  },
};

const outcomes = [];
const FAULT_NAMES = {
  ":EIO": "I/O error",
  ":EACCES": "permission",
  ":ENOSPC": "disk full",
  "+:ENOSPC": "disk full for good",
  ":KILL": "killed",
};

function totals(some) {
  const [injected, lost, wrong] = ["injected", "lost", "wrong"].map((part) => some.flatMap((outcome) => outcome[part]));
  const possible = some.reduce((sum, outcome) => sum + outcome.possible, 0);
  const byName = Object.entries(FAULT_NAMES).map(
    ([code, name]) => `${name} ${injected.filter((fault) => fault.replace(/^\d+/, "") === code).length}`,
  );
  return `${injected.length} of ${possible} faults injected (${byName.join(", ")}), ${lost.length} writes lost, ${wrong.length} other failures`;
}
afterAll(() => process.stdout.write(`In all: ${totals(outcomes)}\n`));

test.concurrent.for(Object.keys(KINDS))("faults in %s", async (kind, { expect, onTestFinished }) => {
  const project = await createProject({ sandbox: createSandbox(onTestFinished), init: false });
  const choice = { sample: FAULTS === "all" ? undefined : Number(FAULTS), seed: Number(FAULT_SEED), only };

  const outcome = await sweepFaults(project, await KINDS[kind](project), choice);

  outcomes.push(outcome);
  process.stdout.write(`${kind}: ${totals([outcome])}\n`);
  expect(outcome.injected.length).toBeGreaterThan(0);
  expect([...outcome.lost.map((write) => `LOST ${write}`), ...outcome.wrong].join("\n")).toBe("");
});

test("a check that arrives by sync waits, whichever read of its file fails", async ({ expect }) => {
  const project = await createProject({ init: false });

  const { injected, lost, wrong } = await sweepFaults(project, await KINDS["a sync's merge"](project), {
    only: `readFile ${OLD}`,
  });

  expect(injected.length).toBeGreaterThan(2);
  expect([...lost, ...wrong]).toEqual([]);
});
