import { join } from "node:path";
import { onTestFinished, vi } from "vitest";

/** Drives workbenches in this process, with the sandbox's environment and a cache folder of their own. */
export async function useWorkbench(project, settings = {}) {
  const cache = join(project.sandbox.root, "cache");
  const env = { ...project.sandbox.env, XDG_CACHE_HOME: cache };
  for (const name of new Set([...Object.keys(process.env), ...Object.keys(env)])) vi.stubEnv(name, env[name]);
  onTestFinished(() => vi.unstubAllEnvs());
  // The modules read the environment once.
  vi.resetModules();
  const { Workbench } = await import("../../src/grading/checkout/workbench.ts");
  const { InstallFailed } = await import("../../src/grading/checkout/shell.ts");
  const { readRules } = await import("../../src/grading/rules.ts");
  const { openState } = await import("../../src/records/state.ts");
  const { findLocation } = await import("../../src/store/location.ts");
  const state = await openState(findLocation(project.dir));
  const { install = [], ...others } = settings;
  const rules = { ...readRules(state), install: () => install, ...others };
  return {
    cache,
    InstallFailed,
    /** Commits `files`, and gives the tree. */
    async tree(files = {}) {
      await project.commit("Change", files);
      return project.git("rev-parse", "HEAD^{tree}");
    },
    /** One evaluation. It gives the progress lines, which name each command that ran. */
    async evaluation(action) {
      const lines = [];
      const head = await project.git("rev-parse", "HEAD");
      const bench = new Workbench(state, rules, head, { onProgress: (line) => lines.push(line) });
      const run = (tree, command, after = [], occasion = {}) => bench.run(tree, { command, after }, occasion);
      const output = async (...args) => (await run(...args)).output.trim();
      try {
        await action({ bench, run, output });
      } finally {
        await bench.close();
      }
      return lines;
    },
  };
}
