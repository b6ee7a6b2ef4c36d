// A scratch clone and a scratch HOME, in which one commit after another is taken through a task.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { loadSource } from "../measure/source.mjs";

const cli = fileURLToPath(new URL("../../dist/agentstate.cjs", import.meta.url));
const { inlineTestsIn, isTestFile, mayHoldInlineTests, replaceInlineTests } = loadSource(
  "grading/crossing/test-files.ts",
);
/** What the project's own tools may need. Nothing of an agent's client gets through. */
const TOOL_VARIABLES =
  /^(?:PATH|LANG|npm_config_.*|NPM_CONFIG_.*|GO[A-Z]+|CARGO_HOME|RUSTUP_HOME|JAVA_HOME|NODE_EXTRA_CA_CERTS)$/;

export class Workspace {
  constructor(repository, options) {
    this.options = options;
    this.root = mkdtempSync(join(tmpdir(), "agentstate-replay-"));
    this.source = resolve(repository);
    this.dir = join(this.root, "project");
    const home = join(this.root, "home");
    for (const folder of [home, this.dir]) mkdirSync(folder);
    writeFileSync(join(home, ".gitconfig"), "[user]\nname = Replay\nemail = replay@example.com\n");
    const inherited = Object.entries(process.env).filter(([name]) => TOOL_VARIABLES.test(name));
    this.env = { ...Object.fromEntries(inherited), HOME: home, TMPDIR: this.root };
    this.git("clone", "-q", "--shared", "--no-checkout", this.source, ".");
    this.git("remote", "remove", "origin");
  }

  run(command, args) {
    return spawnSync(command, args, { cwd: this.dir, env: this.env, encoding: "utf8", maxBuffer: 2 ** 28 });
  }

  must(command, args) {
    const { status, stdout, stderr } = this.run(command, args);
    if (status !== 0) throw new Error(`${command} ${args.join(" ")} exited ${status}\n${stderr}`);
    return stdout;
  }

  git = (...args) => this.must("git", args);
  agentstate = (...args) => this.must(process.execPath, [cli, ...args]);
  has = (path) => existsSync(join(this.dir, path));
  read = (path) => readFileSync(join(this.dir, path), "utf8");
  show = ({ id }, path) => this.run("git", ["show", `${id}:${path}`]).stdout;

  write(path, text) {
    mkdirSync(dirname(join(this.dir, path)), { recursive: true });
    writeFileSync(join(this.dir, path), text);
  }

  readCommits(revisions) {
    const ids = this.git("-C", this.source, "rev-list", "--no-walk=unsorted", "--no-merges", "--reverse", ...revisions);
    return ids.match(/\w+/g)?.map((id) => this.readCommit(id)) ?? [];
  }

  readCommit(id) {
    const numstat = this.git("diff", "--numstat", "-z", "--no-renames", `${id}^`, id);
    const files = [...numstat.matchAll(/\S+\t(\S+)\t([^\0]+)\0/g)].map(([, removed, path]) => ({ removed, path }));
    const tests = files.filter(({ path }) => isTestFile(path));
    const sourcePaths = files.map(({ path }) => path).filter((path) => !isTestFile(path));
    const inlineTestsAt = (id, path) => inlineTestsIn(this.show({ id }, path));
    const inlinePaths = sourcePaths
      .filter(mayHoldInlineTests)
      .filter((path) => inlineTestsAt(id, path) !== inlineTestsAt(`${id}^`, path));
    const touchesTests = tests.length + inlinePaths.length > 0;
    return {
      id,
      title: this.git("log", "-1", "--format=%s", id).trim(),
      testPaths: [...tests.map(({ path }) => path), ...inlinePaths],
      inlinePaths,
      sourcePaths,
      touchesTests,
      onlyAddsToTests: touchesTests && inlinePaths.length === 0 && tests.every(({ removed }) => removed === "0"),
    };
  }

  takeAll({ id }) {
    this.git("restore", `--source=${id}`, "--staged", "--worktree", ".");
  }

  takeTests(commit) {
    for (const path of commit.testPaths) {
      if (!commit.inlinePaths.includes(path))
        this.git("--literal-pathspecs", "restore", `--source=${commit.id}`, "--staged", "--worktree", "--", path);
      else if (this.has(path))
        this.write(path, replaceInlineTests(this.read(path), inlineTestsIn(this.show(commit, path))));
    }
  }

  /** Removes the tests that the commit brought. */
  dropTests(commit) {
    this.takeTests({ ...commit, id: `${commit.id}^` });
  }

  /** Each evaluation has a new state, so that none gains from the runs of another. Dependencies are kept. */
  begin(commit, variant) {
    for (const folder of [".agentstate", ".git/agentstate"])
      rmSync(join(this.dir, folder), { recursive: true, force: true });
    this.git("checkout", "-q", "--force", "--detach", `${commit.id}^`);
    this.git("clean", "-qffdx");
    if (variant.before) {
      variant.before(this, commit);
      this.git("add", "--all");
      this.git("commit", "-q", "--allow-empty", "-m", "Add the tests");
    }
    this.agentstate("init", "--agent", "none");
    const { check, install } = this.options;
    if (check) this.agentstate("config", "checks", JSON.stringify([check]));
    if (install !== undefined) this.agentstate("config", "install", JSON.stringify(install ? [install] : []));
    const checks = JSON.parse(this.agentstate("config", "checks", "--json")).value.map(({ run }) => run);
    const suite = checks.findLast((command) => /test|spec|tox/.test(command)) ?? checks.at(-1);
    if (!suite) throw new Error("init found no check. Name one with --check.");
    const task = JSON.parse(this.agentstate("task", "add", "--json", "--check", suite, "--", commit.title));
    this.agentstate("task", "start", task.id);
    return { task, suite };
  }

  evaluate(commit, variant) {
    const { task, suite } = this.begin(commit, variant);
    variant.work(this, commit);
    this.agentstate("task", "done", task.id);
    const started = performance.now();
    const { stdout, stderr } = this.run(process.execPath, [cli, "evaluate", "--evaluator", "none", "--json"]);
    const seconds = (performance.now() - started) / 1000;
    const lines = stderr.split("\n");
    const runs = lines.filter((line) => line.endsWith(`: ${suite}`)).length;
    const verdict = JSON.parse(stdout || "{}").verdicts?.[0];
    if (!verdict) return { outcome: "error", runs, why: (stdout + stderr).slice(-600) };
    const open = verdict.criteria.filter(({ result }) => result !== "pass");
    const why = [...open.map(({ kind, text, reason }) => (kind === "tampering" ? text : reason)), ...verdict.findings];
    // An install is not part of the time, since the suite's own time has none.
    const suiteSeconds = lines.some((line) => /\binstall: /.test(line)) ? undefined : this.readSuiteSeconds(suite);
    return { outcome: outcomeOf(verdict), runs, seconds, suiteSeconds, why: why.join(" ").replace(/\s+/g, " ") };
  }

  /** The mean time of the whole runs of the suite that `evaluate` saved. */
  readSuiteSeconds(suite) {
    const folder = join(this.dir, ".git/agentstate/cache/check-runs");
    const names = existsSync(folder) ? readdirSync(folder) : [];
    const runs = names.map((name) => JSON.parse(readFileSync(join(folder, name), "utf8")));
    const times = runs.filter(({ command }) => command === suite).map(({ seconds }) => seconds);
    return times.length > 0 ? times.reduce((sum, time) => sum + time) / times.length : undefined;
  }

  remove() {
    rmSync(this.root, { recursive: true, force: true });
  }
}

function outcomeOf({ result, criteria }) {
  if (result !== "ungraded") return result === "pass" ? "verified" : "failed";
  const open = criteria.filter(({ result }) => result !== "pass");
  if (open.some(({ kind }) => kind === "tampering")) return "waits";
  return open.every(({ kind }) => kind === "proof") ? "no proof" : "not graded";
}
