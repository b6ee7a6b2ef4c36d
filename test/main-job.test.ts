import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bareSandbox, copyOfCheckout, runMainJob } from "./support/main-job.ts";
import { createSandbox, repoRoot } from "./support/sandbox.ts";

test("installed from `npm pack`, wrong work fails, the next session is told why, and its mend is verified", async () => {
  const sandbox = bareSandbox();
  // Packing builds, which must not happen under the other tests' feet.
  const source = await copyOfCheckout(sandbox);
  symlinkSync(join(repoRoot, "node_modules"), join(source.dir, "node_modules"));
  const install = 'npm pack --offline && npm install --global --offline --prefix "$HOME/.." ./agentstate-*.tgz';
  const { code, stderr } = await source.sh(install);
  expect(code, stderr).toBe(0);
  await sandbox.exec("rm", ["-r", source.dir]);

  await runMainJob(sandbox);
}, 300_000);

test("the demo takes a task through a failing and then a passing evaluation", async () => {
  const { code, stdout, stderr } = await createSandbox().exec("node", [join(repoRoot, "scripts/demo.mjs")]);

  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/: failed\n.*\$ agentstate brief.*must be rejected.*: verified\n/s);
});
