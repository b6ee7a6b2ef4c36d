// Stands in for `go test`: runs it with -json, reports the events, and prints what it would have printed.
// Usage: go-test.cjs GO test ARGUMENTS...
const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const { createInterface } = require("node:readline");
const { claimReport } = require("./report.cjs");

const STATUSES = { pass: "passed", fail: "failed", skip: "skipped" };
const FRAMING = /^\s*(?:=== (?:RUN|PAUSE|CONT|NAME)|--- (?:PASS|FAIL|SKIP):)/;

const [go, , ...args] = process.argv.slice(2);
const hasFlag = (names) =>
  [...args, ...(process.env.GOFLAGS ?? "").split(" ")].some((word) =>
    new RegExp(`^--?(?:test\\.)?(?:${names})(?:$|=(?!false))`).test(word),
  );
const wantsJson = hasFlag("json");
const isVerbose = hasFlag("v");
// These run no tests, or print results of another kind.
const report = hasFlag("c|n|h|help|list|bench|fuzz|C") ? undefined : claimReport("Go");
const packages = new Map();
let buildOutput = "";

function packageNamed(name) {
  if (!packages.has(name)) packages.set(name, { running: new Map(), failed: [], output: "", ended: false });
  return packages.get(name);
}

function print(text) {
  if (!wantsJson) process.stdout.write(text);
}

function noteOutput({ Package, Test, Output }) {
  const state = packageNamed(Package);
  if (/^(?:panic|fatal error): /.test(Output)) state.crash = Output.trim();
  // A test program prints one of these words when it has run everything.
  if (/^(?:PASS|FAIL)\n/.test(Output)) state.hasVerdict = true;
  if (state.running.has(Test)) {
    state.running.get(Test).push(Output);
    if (isVerbose) print(Output);
  } else {
    state.output = `${state.output}${Output}`.slice(-8000);
    if (isVerbose || Output !== "PASS\n") print(Output);
  }
}

function endTest(file, test, status) {
  const state = packageNamed(file);
  const lines = (state.running.get(test) ?? []).filter((line) => !FRAMING.test(line));
  state.running.delete(test);
  // Go numbers subtests that share a name.
  const name = test.replace(/#\d{2,}(?=\/|$)/g, "");
  if (status !== "failed") {
    report.test({ name, file, status });
    return;
  }
  if (!isVerbose) print(`--- FAIL: ${test}\n${lines.join("")}`);
  // A failed subtest is reported by itself, and must not hide a later failure of its parent's own.
  const failedOnlyBelow = lines.length === 0 && state.failed.some((other) => other.startsWith(`${test}/`));
  state.failed.push(test);
  report.test(failedOnlyBelow ? { name, file, status: "passed" } : { name, file, status, message: lines.join("") });
}

function endPackage(file, status) {
  const state = packageNamed(file);
  if (state.ended) return;
  state.ended = true;
  // A test that prints half a line can hide its own result from older versions of Go.
  for (const test of [...state.running.keys()]) endTest(file, test, state.hasVerdict ? status : "failed");
  if (state.hasBegun && !state.hasVerdict) {
    report.cut(
      `${file} ${state.crash ? `crashed before its tests had ended: ${state.crash}` : "exited before its tests had ended."}`,
    );
  }
  if (status !== "failed" || state.failed.length > 0) return;
  state.fault = /\[(?:build|setup) failed\]/.test(state.output) ? "does not compile" : "failed outside its tests";
}

function noteLine(line) {
  if (wantsJson) process.stdout.write(`${line}\n`);
  const event = parseEvent(line);
  if (!event) {
    // Before Go 1.24, a package that does not build is announced in plain text.
    const [, name] = line.match(/^FAIL\s+(\S+) \[\w+ failed\]/) ?? [];
    if (name) Object.assign(packageNamed(name), { fault: "does not compile", ended: true });
    print(`${line}\n`);
  } else if (event.Action === "build-output") {
    buildOutput += event.Output;
    if (!wantsJson) process.stderr.write(event.Output);
  } else if (event.Action === "output") {
    noteOutput(event);
  } else if (event.Action === "run") {
    const state = Object.assign(packageNamed(event.Package), { hasBegun: true, hasVerdict: false });
    state.running.set(event.Test, []);
  } else if (event.Action in STATUSES) {
    if (event.Test) endTest(event.Package, event.Test, STATUSES[event.Action]);
    else endPackage(event.Package, STATUSES[event.Action]);
  }
}

function parseEvent(line) {
  try {
    return line.startsWith("{") ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}

function endRun(code) {
  for (const name of packages.keys()) endPackage(name, code === 0 ? "passed" : "failed");
  for (const [file, { fault, output }] of packages) {
    if (!fault) continue;
    const ownErrors = buildOutput.split(/^# /m).find((part) => part.split(/\s/)[0] === file);
    const message = fault === "does not compile" ? (ownErrors?.replace(/.*\n/, "") ?? buildOutput) : output;
    report.error({ name: `The package ${fault}`, file, message });
  }
  if (code !== 0 && packages.size === 0 && !/no packages to test|matched no packages/.test(buildOutput)) {
    report.error({ name: "The packages did not load", message: buildOutput });
    report.stopped("Go could not load the packages.");
  }
  if (code !== 0 && hasFlag("failfast")) report.stopped("Go stopped at the first failure.");
  report.end();
}

const child = report
  ? spawn(go, ["test", ...(wantsJson ? [] : ["-json"]), ...args], { stdio: ["inherit", "pipe", "pipe"] })
  : spawn(go, ["test", ...args], { stdio: "inherit" });
if (report) {
  createInterface({ input: child.stdout }).on("line", noteLine);
  child.stderr.on("data", (chunk) => {
    buildOutput += chunk;
    process.stderr.write(chunk);
  });
}
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => child.kill(signal));
child.on("close", (code, signal) => {
  if (report && !signal) endRun(code);
  process.exitCode = code ?? 128 + constants.signals[signal];
});
