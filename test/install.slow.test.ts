// Each way to install from a git URL that docs/setup.md shows, and the demo on a fresh clone.
import { expect, test } from "vitest";
import { offlineNpm } from "../scripts/offline.mjs";
import { bareSandbox, copyOfCheckout, runMainJob } from "./support/main-job.ts";

async function freshSource() {
  const sandbox = bareSandbox();
  Object.assign(sandbox.env, offlineNpm());
  const source = await copyOfCheckout(sandbox);
  return { sandbox, source, url: `git+file://${source.dir}` };
}

test("installed globally from a git URL, it runs the main job", async () => {
  const { sandbox, source, url } = await freshSource();
  const { code, stderr } = await sandbox.exec("npm", [
    "install",
    "-g",
    "--install-links",
    "--prefix",
    sandbox.root,
    url,
  ]);
  expect(code, stderr).toBe(0);
  await sandbox.exec("rm", ["-rf", source.dir]);

  await runMainJob(sandbox);
});

test("through npx and a git URL, it runs the main job", async () => {
  const { sandbox, url } = await freshSource();

  await runMainJob(sandbox, ["npx", "--yes", url]);
});

test("as a dependency of the project, it runs the main job", async () => {
  const { sandbox, url } = await freshSource();

  await runMainJob(sandbox, ["npx", "--no", "--", "agentstate"], async (project) => {
    const { code, stderr } = await project.sh(`npm install --save-dev ${url}`);
    expect(code, stderr).toBe(0);
    await project.commit("Add agentstate", { ".gitignore": "node_modules\n" });
  });
});

test("`npm run demo` works on a fresh clone", async () => {
  const { source } = await freshSource();

  const { code, stdout, stderr } = await source.sh("npm run demo");

  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/: failed\n.*: verified\n/s);
});
