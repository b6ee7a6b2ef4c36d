// The code for macOS and Windows, run here with what tells those systems apart taken away or made up.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { endJob, run, runShell } from "../../src/system/process.ts";
import { isAlive } from "../../src/system/process-table.ts";
import { createSandbox, writeFiles } from "../support/sandbox.ts";

test("without /proc, a child in a process group of its own is ended, and a reused pid is spared", async () => {
  const job = {};
  let child = 0;
  const running = runShell("setsid sleep 300 & echo $!; wait", {
    timeoutMs: 60_000,
    onStart: (started) => Object.assign(job, started, { started: 0 }),
    onOutput(chunk) {
      child = Number(chunk);
    },
  });
  await expect.poll(() => child, { timeout: 30_000 }).toBeGreaterThan(0);

  await endJob({ ...job, began: job.began - 60_000 });
  expect(isAlive(job.pid)).toBe(true);

  await endJob(job);
  expect([isAlive(job.pid), isAlive(child)]).toEqual([false, false]);
  await running;
});

test("on Windows, a program that npm installed starts through the shell that comes with git", async () => {
  const { root } = createSandbox();
  writeFiles(root, {
    "npm/client.cmd": "@echo off",
    "npm/client": '#!/bin/sh\nprintf %s "$1"\n',
    "Git/cmd/git.exe": "",
    "Git/bin/git.exe": "",
  });
  symlinkSync("/bin/sh", join(root, "Git/bin/sh.exe"));
  vi.stubEnv("PATH", `${root}/npm:${root}/Git/cmd`);
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("win32");
  onTestFinished(() => {
    platform.mockRestore();
    vi.unstubAllEnvs();
  });

  const { stdout } = await run("client", ["two\nlines & %PATH%"], { env: { PATH: process.env.PATH } });

  expect(String(stdout)).toBe("two\nlines & %PATH%");
});
