// Preloaded into agentstate. FAULT="N:WHAT" makes its Nth call to the file system or to git fail with the error code
// WHAT, or die there for KILL; "N+:WHAT" also fails every later change. Only calls under the working folder count.
// FAULT_LOG receives a line for each call.
const fs = require("node:fs");
const childProcess = require("node:child_process");

const [, at, lasting, what] = (process.env.FAULT ?? "").match(/(\d+)(\+?):(\w+)/) ?? [];
const CHANGES = "open writeFile appendFile fsync mkdir rename rm rmdir unlink copyFile link symlink chmod utimes".split(
  " ",
);
const READS = "readFile readdir stat lstat readlink".split(" ");
const GIT_CHANGES =
  /^(update-|write-|read-|checkout-|commit|hash-object|mktree|add|reset|init|fast-import|fetch|push|gc)/;
const { writeSync } = fs;
const log = process.env.FAULT_LOG && fs.openSync(process.env.FAULT_LOG, "w");
const root = process.cwd();
const opened = new Map();
let calls = 0;
let nested = false;

function strikes(call, changes) {
  calls++;
  if (log) writeSync(log, `${changes ? "change" : "read"} ${call}\n`);
  return calls === Number(at) || (lasting && changes && calls > Number(at));
}

const dieIfAsked = () => what === "KILL" && process.kill(process.pid, "SIGKILL");

// Only the process ever dies, so a flush need not reach the disk.
fs.fsyncSync = () => {};
process.env.GIT_TEST_FSYNC = "0";

for (const name of [...CHANGES, ...READS]) {
  const real = fs[`${name}Sync`];
  fs[`${name}Sync`] = (...args) => {
    const target = /^(rename|copyFile|link|symlink)$/.test(name) ? args[1] : args[0];
    const path = opened.get(target) ?? String(target);
    if (nested || !path.startsWith(root)) return real(...args);
    nested = true;
    try {
      if (!strikes(`${name} ${path.slice(root.length + 1)}`, CHANGES.includes(name) && args[1] !== "r")) {
        const result = real(...args);
        if (name === "open") opened.set(result, path);
        return result;
      }
      // A write that is cut off leaves its first half.
      if (/^(write|append)File/.test(name) && what !== "EACCES" && args[1].length > 1)
        real(args[0], args[1].slice(0, args[1].length >> 1), args[2]);
      dieIfAsked();
      throw Object.assign(new Error(`${what}: injected fault, ${name} '${path}'`), { code: what, syscall: name });
    } finally {
      nested = false;
    }
  };
}

// Flushes that wait side by side meet their fault as they begin, so they are counted in a set order.
fs.fsync = (descriptor, done) => {
  try {
    fs.fsyncSync(descriptor);
    process.nextTick(done, null);
  } catch (error) {
    process.nextTick(done, error);
  }
};

const { spawn } = childProcess;
childProcess.spawn = (command, args, options) => {
  const verb = args.find((word, index) => !word.startsWith("-") && args[index - 1] !== "-c");
  if (!strikes(`${command} ${verb}`, GIT_CHANGES.test(verb))) return spawn(command, args, options);
  dieIfAsked();
  return spawn("sh", ["-c", `echo 'fatal: ${what}: injected fault' >&2; exit 128`], options);
};
