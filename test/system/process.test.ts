import { expect, test } from "vitest";
import { run, runShell } from "../../src/system/process.ts";
import { isAlive } from "../../src/system/process-table.ts";

test.each([
  ["ends by itself", "sleep 300 & echo $!", 60_000, false],
  ["times out", "sleep 300 & echo $!; wait", 1500, true],
  ["ignores SIGTERM", "trap '' TERM; sleep 300 & echo $!; wait", 1500, true],
  ["left its process group", "setsid sh -c 'sleep 300 & echo $!' >&1", 60_000, false],
])("no descendant is left of a program that %s", async (_, script, timeoutMs, timedOut) => {
  const result = await runShell(script, { timeoutMs });

  expect(result.timedOut).toBe(timedOut);
  expect(Number(result.stdout)).toBeGreaterThan(1);
  expect(isAlive(Number(result.stdout))).toBe(false);
});

test("a missing program is named", async () => {
  await expect(run("no-such-program", [], { contained: true })).rejects.toThrow(
    "`no-such-program` could not be started",
  );
});

test("an orphan is found even as it turns into another program, when its environment cannot be read", async () => {
  const again = 'test "$1" = 0 && exec sleep 300; exec sh -c "$0" "$0" $(($1 - 1))';
  for (let round = 0; round < 20; round++) {
    const script = `setsid sh -c '${again}' '${again}' 500 >/dev/null 2>&1 & echo $!; sleep 0.01`;
    const pid = Number((await runShell(script, { contained: true })).stdout);
    const survived = isAlive(pid);
    if (survived) process.kill(pid, "SIGKILL");
    expect(survived).toBe(false);
  }
});
