// Preloaded into agentstate. FAULT="N:WHAT" makes its Nth call to the file system or to git fail with the error code
// WHAT, or die there for KILL; "N+:WHAT" fails every such call from there on. FAULT_LOG receives the number of calls.
const fs = require("node:fs");
const childProcess = require("node:child_process");

const [, at, lasting, what] = (process.env.FAULT ?? "").match(/(\d+)(\+?):(\w+)/) ?? [];
const { writeFileSync } = fs;
let calls = 0;
let nested = false;

function strikes() {
  calls++;
  const now = lasting ? calls >= Number(at) : calls === Number(at);
  if (now && what === "KILL") process.kill(process.pid, "SIGKILL");
  return now;
}

const CHANGES = [
  "openSync",
  "writeFileSync",
  "appendFileSync",
  "fsyncSync",
  "mkdirSync",
  "renameSync",
  "rmSync",
  "copyFileSync",
];
for (const name of lasting || what === "KILL" ? CHANGES : [...CHANGES, "readFileSync", "readdirSync", "statSync"]) {
  const real = fs[name];
  fs[name] = (...args) => {
    // The program's own code and code cache are not the state.
    if (nested || /\/dist\//.test(String(args[0])) || (name === "openSync" && args[1] === "r")) return real(...args);
    if (strikes()) throw Object.assign(new Error(`${what}: injected fault, ${name} '${args[0]}'`), { code: what });
    nested = true;
    try {
      return real(...args);
    } finally {
      nested = false;
    }
  };
}

const { spawn } = childProcess;
childProcess.spawn = (command, args, options) =>
  strikes()
    ? spawn("sh", ["-c", `echo 'fatal: ${what}: injected fault' >&2; exit 128`], options)
    : spawn(command, args, options);

process.on("exit", () => {
  nested = true;
  if (process.env.FAULT_LOG) writeFileSync(process.env.FAULT_LOG, String(calls));
});
