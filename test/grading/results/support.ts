import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { startReporting } from "../../../src/grading/results/reporting.ts";
import { runShell } from "../../../src/system/process.ts";

/** A folder with these files, in which commands run as checks do. Its name has a space, as a person's may. */
export function createCheckout(files = {}, { modules = undefined, env = {} } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "test results-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const checkout = join(root, "checkout");
  mkdirSync(checkout);
  if (modules) symlinkSync(modules, join(checkout, "node_modules"));

  function write(more) {
    for (const [path, text] of Object.entries(more)) {
      mkdirSync(dirname(join(checkout, path)), { recursive: true });
      writeFileSync(join(checkout, path), text);
    }
  }

  const ownVariables = Object.keys(process.env).filter((name) => /^(?:VITEST|npm_)/.test(name));
  const variables = {
    ...Object.fromEntries(ownVariables.map((name) => [name, undefined])),
    CI: "true",
    HOME: root,
    PYTHONDONTWRITEBYTECODE: "1",
    ...env,
    PATH: [join(checkout, "node_modules/.bin"), env.PATH ?? process.env.PATH].join(":"),
  };
  const start = (command, options) =>
    startReporting({ command, checkout, scratch: mkdtempSync(join(root, "scratch-")), env: variables, ...options });

  async function run(command, options = {}) {
    const reporting = start(command, options);
    const chunks = [];
    const onOutput = (chunk) => chunks.push(chunk);
    const { code, timedOut } = await runShell(command, {
      cwd: checkout,
      env: reporting.env,
      onOutput,
      timeoutMs: 300_000,
    });
    const output = Buffer.concat(chunks).toString().replaceAll(`${checkout}/`, "");
    return { code, output, ...reporting.read({ passed: code === 0, timedOut, output }) };
  }

  /** The results of a check that wrote no report and printed this. */
  const read = (output, ending = {}) => start("check").read({ passed: false, timedOut: false, output, ...ending });

  write(files);
  return { checkout, write, run, read };
}

export const namesOf = ({ tests }, status) =>
  tests
    .filter((test) => test.status === status)
    .map(({ name }) => name)
    .sort();
