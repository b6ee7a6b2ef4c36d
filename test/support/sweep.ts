import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { inFolder, repoRoot } from "./sandbox.ts";

const NODE_OPTIONS = `--require ${JSON.stringify(join(repoRoot, "test/support/faults.cjs"))}`;

/** All that the state's files say, without the ids and times that differ from run to run. */
async function contents(project) {
  const { stdout } = await project.sh("cd .agentstate && git ls-files -z | xargs -0 cat");
  return stdout
    .replace(/\b[a-z]-[0-9a-z]{8,9}\b|\d{4}-\d\d-\d\dT[\d:.]+Z|auto \w{4}/g, "…")
    .split("\n")
    .sort()
    .join("\n");
}

/**
 * Runs a command on copies of a project, with a fault at every `stride`th call in turn. Afterwards the next command must
 * work unaided, on the old state or the new, and an exit of 0 must mean the new. Returns the number of faults injected.
 */
export async function sweepFaults(project, args, faults, stride = 1) {
  const { sandbox } = project;
  let copies = 0;
  async function attempt(env) {
    const copy = inFolder(sandbox, join(sandbox.root, `copy${copies++}`));
    await sandbox.exec("cp", ["-a", project.dir, copy.dir]);
    const result = env && (await copy.run(...args, { env: { NODE_OPTIONS, ...env } }));
    await copy.ok("next", "Carry on");
    const after = await contents(copy);
    const unsound = await copy.sh(
      "cd .agentstate && git fsck --no-dangling && git status --porcelain && agentstate status --json | grep -o 'by hand'; rm -rf $OLDPWD",
    );
    expect(unsound.stdout + unsound.stderr, env?.FAULT).toBe("");
    return { ...result, after };
  }

  const old = (await attempt()).after;
  const log = join(sandbox.root, "calls");
  let injected = 0;
  for (const fault of faults) {
    const clean = await attempt({ FAULT: `999999${fault}`, FAULT_LOG: log });
    expect(clean.after).not.toBe(old);
    for (let call = 1, calls = Number(readFileSync(log, "utf8")); call <= calls; call += stride, injected++) {
      const { code, stderr, after } = await attempt({ FAULT: `${call}${fault}` });
      const where = `${args[0]}, call ${call}${fault}: ${stderr}`;
      if (code === clean.code && !stderr.includes("injected")) expect(after, where).toBe(clean.after);
      else expect([old, clean.after], where).toContain(after);
      if (code !== clean.code && code !== null) expect(stderr, where).toMatch(/^agentstate: /m);
      expect(stderr, where).not.toMatch(/^ +at /m);
    }
  }
  return injected;
}
