import { spawn } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const repoRoot = fileURLToPath(new URL("../..", import.meta.url));
export const cli = join(repoRoot, "dist/agentstate.cjs");

/** The only programs on a test's PATH, so that no agent client of this machine can be found there. */
const TOOLS =
  `sh bash env git git-upload-pack git-receive-pack npm npx cat cp mv rm ln ls mkdir rmdir touch chmod sleep echo printf
  test true false grep sed awk head tail tr wc sort cut find xargs tee diff cmp seq date dirname basename readlink realpath
  mktemp uname id kill ps setsid timeout tar gzip which`.split(/\s+/);

export const findProgram = (name) =>
  [dirname(process.execPath), ...process.env.PATH.split(delimiter)]
    .map((folder) => join(folder, name))
    .find(existsSync);

export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    if (content === null) rmSync(join(folder, path), { recursive: true });
    else writeFileSync(join(folder, path), content, { mode: String(content).startsWith("#!") ? 0o755 : 0o644 });
  }
}

/** A scratch HOME, PATH and TMPDIR with an otherwise empty environment, removed when the test ends. */
export function createSandbox(whenTestEnds = onTestFinished) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "agentstate-test-")));
  // A killed client's children may still be writing. Unlike `rmSync`, this lists the folder again at each try.
  whenTestEnds(() => rm(root, { recursive: true, force: true, maxRetries: 8 }));
  const [home, bin, tmp] = ["home", "bin", "tmp"].map((name) => join(root, name));
  for (const folder of [home, bin, tmp]) mkdirSync(folder);
  const addProgram = (name, target = findProgram(name)) => target && symlinkSync(target, join(bin, name));
  for (const tool of TOOLS) addProgram(tool);
  addProgram("node", process.execPath);
  addProgram("agentstate", cli);
  writeFiles(home, { ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n" });
  const env = {
    HOME: home,
    PATH: bin,
    TMPDIR: tmp,
    LANG: "C.UTF-8",
    GIT_CONFIG_NOSYSTEM: "1",
    XDG_CACHE_HOME: join(repoRoot, "dist/.test-cache"),
  };

  /** Resolves to `{code, stdout, stderr}`; the promise also carries the `child`, for tests that kill it. */
  function exec(command, args, { cwd = root, input, env: added, ...options } = {}) {
    const child = spawn(command, args, { cwd, env: { ...env, ...added }, ...options });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    child.stdin.on("error", () => {}).end(input);
    const result = new Promise((resolve, reject) => {
      child.on("error", reject).on("close", (code, signal) => resolve({ code, signal, ...output }));
    });
    return Object.assign(result, { child });
  }
  return { root, home, bin, env, exec, addProgram };
}

/** Commands and files of one folder. A last argument that is an object holds options: `input`, `env`, `cwd`. */
export function inFolder(sandbox, dir) {
  const call = (command, args) => {
    const options = typeof args.at(-1) === "object" ? args.at(-1) : undefined;
    return sandbox.exec(command, options ? args.slice(0, -1) : args, { cwd: dir, ...options });
  };
  const succeed = async (command, args) => {
    const { code, stdout, stderr } = await call(command, args);
    if (code !== 0) throw new Error(`${command} ${args.join(" ")} exited ${code}\n${stdout}${stderr}`);
    return stdout.trimEnd();
  };
  const git = (...args) => succeed("git", args);
  return {
    sandbox,
    dir,
    git,
    run: (...args) => call("agentstate", args),
    ok: (...args) => succeed("agentstate", args),
    json: async (...args) => JSON.parse(await succeed("agentstate", ["--json", ...args])),
    sh: (script, options = {}) => call("sh", ["-c", script, options]),
    stateGit: (...args) => git("-C", ".agentstate", ...args),
    /** Git in the private store, on the trees that grading and the runner keep. */
    storeGit: (...args) => git("--git-dir=.git/agentstate-store/trees", ...args),
    /** Git in the private store, on the snapshots of uncommitted files. */
    snapshotGit: (...args) => git("--git-dir=.git/agentstate-store/snapshots", ...args),
    read: (path) => readFileSync(join(dir, path), "utf8"),
    exists: (path) => existsSync(join(dir, path)),
    write: (files) => writeFiles(dir, files),
    async commit(message, files = {}) {
      writeFiles(dir, files);
      await git("add", "-A");
      await git("commit", "-q", "--allow-empty", "-m", message);
      return git("rev-parse", "HEAD");
    },
  };
}

/** A real git repository holding `files`. `init` is the arguments for `agentstate init`, or false to skip it. */
export async function createProject({
  files = { "README.md": "# App\n" },
  init = [],
  name = "app",
  sandbox = createSandbox(),
} = {}) {
  const project = inFolder(sandbox, join(sandbox.root, name));
  mkdirSync(project.dir, { recursive: true });
  await project.git("init", "-q");
  if (files) await project.commit("First commit", files);
  if (init) await project.ok("init", ...init);
  return project;
}
