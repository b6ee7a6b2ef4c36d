import { type ProjectFiles, type Suggestion, type Table, tableAt, when } from "./detector.ts";
import { Scripts } from "./scripts.ts";

const EXECUTORS: Record<string, string> = { npm: "npx", pnpm: "pnpm exec", yarn: "yarn", bun: "bunx" };

function findManager(files: ProjectFiles, manifest: Table): string {
  const named = String(manifest.packageManager).match(/^(npm|pnpm|yarn|bun)@/)?.[1];
  if (named) return named;
  if (files.has("pnpm-lock.yaml", "pnpm-workspace.yaml")) return "pnpm";
  if (files.has("yarn.lock")) return "yarn";
  return files.has("bun.lock", "bun.lockb") ? "bun" : "npm";
}

function findInstall(files: ProjectFiles, manifest: Table, manager: string): string[] {
  const fields = ["dependencies", "devDependencies", "optionalDependencies", "workspaces"];
  const needsPackages = fields.some((field) => Object.keys(tableAt(manifest, field)).length > 0);
  if (manager !== "npm") return when(needsPackages || manager === "pnpm", `${manager} install`);
  const isLocked = files.has("package-lock.json", "npm-shrinkwrap.json");
  return when(needsPackages, isLocked ? "npm ci" : "npm install --no-package-lock");
}

/** A monorepo's tool leaves the other packages untested once one has failed, unless it is told otherwise. */
function testEveryPackage(scripts: Table, manager: string): string[] | undefined {
  const script = String(scripts.test).replace(" --color", "").trim();
  let command: string;
  if (/^pnpm (?:run )?(?:-r|--recursive) (?:run )?test$/.test(script)) command = "pnpm -r --no-bail run test";
  else if (/^turbo (?:run )?test$/.test(script)) command = `${EXECUTORS[manager]} turbo run test --continue`;
  else if (script === "lerna run test") command = `${EXECUTORS[manager]} lerna run test --no-bail`;
  else return undefined;
  const runIfPresent = (name: string): string[] => when(scripts[name], `${manager} run ${name}`);
  return [...runIfPresent("pretest"), command, ...runIfPresent("posttest")];
}

function detectNode(files: ProjectFiles): Suggestion {
  const manifest = files.readJson("package.json");
  const manager = findManager(files, manifest);
  const scripts = new Scripts(tableAt(manifest, "scripts"));
  const test = scripts.findTest();
  // `bun test` is Bun's own test runner, and not the script.
  const testCommand = test === "test" && manager !== "bun" ? `${manager} test` : `${manager} run ${test}`;
  return {
    install: findInstall(files, manifest, manager),
    build: when(scripts.has("build"), `${manager} run build`),
    test: when(test, testCommand),
    testToEnd: testEveryPackage(tableAt(manifest, "scripts"), manager),
    lint: scripts.findLinters().map((name) => `${manager} run ${name}`),
  };
}

function detectDeno(files: ProjectFiles, config: string): Suggestion {
  const tasks = new Scripts(tableAt(files.readJson(config), "tasks"));
  const test = tasks.findTest();
  const hasTests = (): boolean => files.find("", /(?:^|[._])test\.m?[jt]sx?$/, 3).length > 0;
  return {
    install: when(files.has("package.json"), "deno install"),
    build: when(tasks.has("build"), "deno task build"),
    test: test ? [`deno task ${test}`] : when(hasTests(), "deno test --allow-all"),
    lint: tasks.findLinters().map((name) => `deno task ${name}`),
  };
}

export function detectJavaScript(files: ProjectFiles): Suggestion | undefined {
  const node = files.has("package.json") ? detectNode(files) : undefined;
  const denoConfig = ["deno.json", "deno.jsonc"].find((name) => files.has(name));
  // A Node package may have a deno.json only to be published for Deno too.
  return denoConfig && !node?.test?.length ? detectDeno(files, denoConfig) : node;
}
