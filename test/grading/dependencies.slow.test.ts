import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createProject } from "../support/sandbox.ts";
import { useWorkbench } from "../support/workbench.ts";

const INSTALL = `mkdir -p node_modules/a/lib node_modules/.bin && cp yarn.lock node_modules/a/lib/index.js &&
  echo b > node_modules/b.js && ln -sf ../b.js node_modules/.bin/b`;
const DESCRIBE = `find node_modules -exec ls -ld {} + | awk '{print $1, $NF}' | sort; cat node_modules/*.js node_modules/a/*/*`;
const countInstalls = (lines) => lines.filter((line) => line.startsWith("install: ")).length;

async function setUp(settings = {}, files = {}) {
  const project = await createProject({ files: { "yarn.lock": "one\n", ".gitignore": ".env\n", ...files } });
  const workbench = await useWorkbench(project, { install: [INSTALL], ...settings });
  return { project, ...workbench, first: await workbench.tree() };
}

test("whatever a check does to the dependencies, the next evaluation gets them as installed", async () => {
  const { evaluation, first } = await setUp();
  let fresh = "";
  await evaluation(async ({ output }) => {
    fresh = await output(first, DESCRIBE);
  });
  const damage = fc.constantFrom(
    "cp -p node_modules/b.js was && echo c > node_modules/b.js && touch -r was node_modules/b.js",
    "mkdir -p node_modules/.cache/x && touch node_modules/.cache/x/y node_modules/a/lib/more.js",
    "rm -r node_modules/a",
    "rm -r node_modules/a/lib && touch node_modules/a/lib",
    "rm node_modules/b.js && mkdir node_modules/b.js && touch node_modules/b.js/x",
    "mv node_modules/a moved && ln -s ../moved node_modules/a",
    "ln -sf ../a node_modules/.bin/b; chmod +x node_modules/b.js",
    "rm -r node_modules",
  );
  const property = fc.asyncProperty(fc.array(damage, { minLength: 1, maxLength: 3 }), async (scripts) => {
    await evaluation(({ run }) => run(first, scripts.join("; ")));
    const lines = await evaluation(async ({ output }) => expect(await output(first, DESCRIBE)).toBe(fresh));
    expect(countInstalls(lines)).toBe(0);
  });
  await fc.assert(property, { seed: 14, numRuns: 10 });
});

test("dependencies outlast the temporary folder, and are installed again if the cache is damaged", async () => {
  const { project, evaluation, first, cache } = await setUp();
  const check = async ({ output }) => expect(await output(first, "cat node_modules/b.js")).toBe("b");
  await evaluation(check);
  const { TMPDIR } = project.sandbox.env;
  for (const name of readdirSync(TMPDIR)) rmSync(join(TMPDIR, name), { recursive: true });
  expect(countInstalls(await evaluation(check))).toBe(0);
  await project.sh(`find ${cache} -name b.js -delete`);
  expect(countInstalls(await evaluation(check))).toBe(1);
});

test("where the cache folder cannot be written, dependencies are kept beside the checkout", async () => {
  const { project, evaluation, first } = await setUp();
  project.write({ "../cache": "not a folder" });
  const check = async ({ output }) => expect(await output(first, "cat node_modules/b.js")).toBe("b");
  expect([countInstalls(await evaluation(check)), countInstalls(await evaluation(check))]).toEqual([1, 0]);
});

test("trees share dependencies by their lock file, and each set is installed afresh once at most", async () => {
  const { evaluation, tree, first } = await setUp();
  const same = await tree({ "code.js": "" });
  const other = await tree({ "yarn.lock": "two\n" });
  const read = "cat node_modules/a/lib/index.js";
  const lines = await evaluation(async ({ bench, output }) => {
    for (const attempt of ["first", "second"]) {
      const seen = [];
      for (const name of [first, other, same]) seen.push(await output(name, read, [], { attempt }));
      expect(seen).toEqual(["one", "two", "one"]);
    }
    expect(await bench.reinstallIfKept(first)).toBe(false);
  });
  expect(countInstalls(lines)).toBe(2);

  const later = await evaluation(async ({ bench, run }) => {
    await run(first, read);
    expect(await bench.reinstallIfKept(first)).toBe(true);
    await run(first, read, [], { attempt: "afresh" });
    await run(same, read);
    expect([await bench.reinstallIfKept(first), await bench.reinstallIfKept(same)]).toEqual([false, false]);
  });
  expect(later.map((line) => line.split(":")[0])).toEqual(["check", "install", "check", "check"]);
});

test("a local package that the install copies is installed again when its code changes", async () => {
  const files = { "package.json": '{"dependencies": {"lib": "file:./lib"}}', "lib/index.js": "one" };
  const { evaluation, tree, first } = await setUp({ install: ["mkdir node_modules && cp -r lib node_modules"] }, files);
  const second = await tree({ "lib/index.js": "two" });
  await evaluation(async ({ output }) => {
    const read = "cat node_modules/lib/index.js";
    expect([await output(first, read), await output(second, read)]).toEqual(["one", "two"]);
  });
});

test("an install that fails on kept dependencies gets one try without them", async () => {
  const { evaluation, tree, first, InstallFailed } = await setUp({
    install: ["test ! -e broken && mkdir node_modules dist"],
  });
  await evaluation(({ run }) => run(first, "true"));
  const lines = await evaluation(async ({ run }) => expect((await run(first, "test -d dist")).passed).toBe(true));
  expect(countInstalls(lines)).toBe(2);

  const broken = await tree({ broken: "" });
  const failing = await evaluation(async ({ run }) => {
    for (const command of ["true", "false"]) await expect(run(broken, command)).rejects.toThrow(InstallFailed);
  });
  expect(countInstalls(failing)).toBe(2);
});

test("a private file is kept nowhere, even if a check copies it into the dependencies", async () => {
  const { project, evaluation, first, cache } = await setUp({ checkFiles: [".env", "node_modules/token"] });
  project.write({ ".env": "KEY=swordfish\n", "node_modules/token": "swordfish\n" });
  const leak = "cp node_modules/token copy && cp .env node_modules/a && cp .env node_modules/b.js";
  await evaluation(async ({ bench, run }) => {
    expect((await run(first, leak)).passed).toBe(true);
    await bench.show(first);
  });
  const files = [cache, project.sandbox.env.TMPDIR]
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((path) => join(folder, path)))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
  expect(files.some((path) => path.endsWith("index.js"))).toBe(true);
  expect(files.filter((path) => readFileSync(path).includes("swordfish"))).toEqual([]);
});

const BUILD = "mkdir dist && cp yarn.lock dist/out && echo made > node_modules/b.js";

test("a build runs once on each tree, however often the trees change places", async () => {
  const { evaluation, tree, first } = await setUp();
  const second = await tree({ "yarn.lock": "two\n" });
  const spoil = "cat dist/out node_modules/b.js; echo spoilt > dist/out";
  const lines = await evaluation(async ({ run, output }) => {
    await run(first, BUILD);
    for (const attempt of ["first", "second"]) {
      expect(await output(second, spoil, [BUILD], { attempt })).toBe("two\nmade");
      expect(await output(first, spoil, [BUILD], { attempt })).toBe("one\nmade");
    }
    expect(await output(first, spoil, [BUILD], { attempt: "third" })).toBe("one\nmade");
    expect(await output(first, "test -e dist || cat node_modules/b.js")).toBe("b");
    expect((await run(second, BUILD)).passed).toBe(true);
  });
  expect(lines.filter((line) => line.endsWith(BUILD))).toHaveLength(2);
});

test("a suite runs once for two lists, and a linter is not run for the sake of the check after it", async () => {
  const { evaluation, tree, first } = await setUp();
  const second = await tree({ "code.js": "" });
  const lint = "mkdir -p node_modules/.cache && touch node_modules/.cache/lint";
  const lines = await evaluation(async ({ run }) => {
    await run(first, "true");
    await run(first, "true", [lint, BUILD]);
    await run(second, "test ! -e node_modules/.cache", [lint]);
  });
  expect(lines.slice(1).map((line) => line.replace(/^.*?: /, ""))).toEqual([
    "true",
    lint,
    BUILD,
    "test ! -e node_modules/.cache",
  ]);
  expect(await evaluation(({ run }) => run(first, "false", [lint]))).toEqual(["check: false"]);
});

test("a run is timed, and can have a limit of its own", async () => {
  const { evaluation, first } = await setUp({ install: [] });
  await evaluation(async ({ run }) => {
    const { ending, seconds } = await run(first, "sleep 600", [], { timeoutMs: 200 });
    expect(ending).toBe("ran out of time after 1 second");
    expect(seconds).toBeGreaterThan(0.15);
  });
});
