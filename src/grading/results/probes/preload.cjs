// Node loads this into each process of a check. It waits for a test runner to start, and then listens to it.
// A runner that it does not recognise runs as usual, and its console is read instead.
const EventEmitter = require("node:events");
const { existsSync, realpathSync } = require("node:fs");
const Module = require("node:module");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { isMainThread } = require("node:worker_threads");
const { removePreload, reportsFolder } = require("./report.cjs");

/** The module that makes Jest's totals, since Jest 24 and before it. */
const JEST_RESULTS = ["@jest/test-result", "./testResultHelpers"];

/** Mocha and node:test announce a run through an event emitter that nothing outside them can reach. */
function findEmitter(onEmit) {
  const { emit } = EventEmitter.prototype;
  EventEmitter.prototype.emit = function spy(type, ...args) {
    if (!onEmit(this, type)) return emit.call(this, type, ...args);
    if (EventEmitter.prototype.emit === spy) EventEmitter.prototype.emit = emit;
    return emit.call(this, type, ...args);
  };
}

const isNodeTestStream = (emitter, type) =>
  typeof type === "string" && type.startsWith("test:") && emitter.constructor?.name === "TestsStream";

const isMochaRunner = (emitter, type) => type === "start" && emitter.suite?.root && "failures" in emitter;

function watchEmitters(script) {
  const launch = /\/mocha\/(?:bin\/|lib\/cli\/)/.test(script) ? require("./mocha.cjs").watchLaunch() : undefined;
  findEmitter((emitter, type) => {
    if (!reportsFolder()) return false;
    if (type === "spawn") launch?.noteChild(emitter);
    if (isNodeTestStream(emitter, type)) require("./node-test.cjs").watchRun(emitter);
    else if (isMochaRunner(emitter, type)) require("./mocha.cjs").watchRun(emitter);
    else return false;
    return true;
  });
}

function watchCommonJs() {
  const load = Module._load;
  Module._load = function (request, parent, ...rest) {
    const exported = load.call(this, request, parent, ...rest);
    if (JEST_RESULTS.includes(request) && /@jest.core|jest-cli.build/.test(parent?.filename)) {
      return require("./jest.cjs").watchResults(exported);
    }
    if (request === "./run-status" && /\bava.lib/.test(parent?.filename)) require("./ava.cjs").watchClass(exported);
    return exported;
  };
}

/** A reporter added on the command line would replace the project's own, so the runner's class is watched instead. */
function watchEsModule(className, probe) {
  globalThis[Symbol.for("agentstate.watchClass")] = require(probe).watchClass;
  Module.register?.(pathToFileURL(join(__dirname, "expose-class.mjs")), { data: className });
}

function watchForRunners() {
  const [, main = ""] = process.argv;
  const script = (existsSync(main) ? realpathSync(main) : main).replaceAll("\\", "/");
  if (/\/vitest\/(?:vitest\.mjs|dist\/cli)/.test(script)) {
    watchEsModule("Vitest", "./vitest.cjs");
  } else if (/\/ava\/entrypoints\/cli/.test(script)) {
    watchEsModule("RunStatus", "./ava.cjs");
  } else if (/\/(?:playwright|@playwright\/test)\/cli\.js$/.test(script)) {
    process.env.PW_TEST_REPORTER ??= join(__dirname, "playwright.cjs");
  } else {
    watchEmitters(script);
    watchCommonJs();
  }
}

/** node:test runs each file in a process of its own. */
function watchTestFile() {
  const nodeTest = require("./node-test.cjs");
  let hasBegun = false;
  let ranOutOfWork = false;
  removePreload();
  findEmitter((emitter, type) => {
    if (!isNodeTestStream(emitter, type)) return false;
    hasBegun = true;
    nodeTest.watchFile(emitter);
    return true;
  });
  process.once("beforeExit", () => {
    ranOutOfWork = true;
  });
  process.once("exit", (code) => {
    const isForced = process.execArgv.includes("--test-force-exit");
    if (code === 0 && !hasBegun && !ranOutOfWork && !isForced) nodeTest.reportExitBeforeTests();
  });
}

const isTestFile = process.env.NODE_TEST_CONTEXT && process.env.AGENTSTATE_TEST_PARENT === `${process.ppid}`;
if (isMainThread && reportsFolder()) watchForRunners();
else if (isMainThread && isTestFile) watchTestFile();
