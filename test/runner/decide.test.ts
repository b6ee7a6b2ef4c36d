import { expect, test } from "vitest";
import { settleSession, takeShare } from "../../src/runner/budget.ts";
import { afterFailure, afterSession, FRESH_HISTORY, restUntil } from "../../src/runner/decide.ts";
import { readUntil } from "../../src/runner/limits.ts";
import { readPlan } from "../../src/runner/plan/answer.ts";
import { isFitRule } from "../../src/runner/profile.ts";

test.each([
  [{ status: "done", outcome: "failed" }, "verify"],
  [{ changedCode: true }, "verify"],
  [{}, "retry"],
  [{ handedOff: true }, "retry"],
  [{ handedOff: true, changedCode: true }, "continue"],
  [{ outcome: "context-full", changedCode: true }, "continue"],
  [{ outcome: "usage-limit" }, "continue"],
  [{ outcome: "timed-out", changedCode: true }, "retry"],
  [{ status: "blocked" }, "set-aside"],
  [{ status: undefined }, "set-aside"],
  [{ once: true, changedCode: true }, "block"],
  [{ once: true, outcome: "usage-limit" }, "block"],
  [{ once: true, outcome: "usage-limit", idle: true }, "continue"],
  [{ once: true, handedOff: true }, "block"],
  [{ once: true, handedOff: true, askedToHandOff: true }, "continue"],
])("after a session with %j comes %s", (facts, next) => {
  expect(afterSession({ outcome: "finished", status: "doing", ...facts }).next).toBe(next);
});

test("denials use no attempt, and still end", () => {
  let step = { history: FRESH_HISTORY };
  const blocks = [1, 2, 3].map(() => {
    step = afterFailure(step.history, { note: "No.", excuse: "denied" }, { once: false, maxAttempts: 3 });
    return step.block;
  });

  expect(blocks).toEqual([undefined, undefined, "It needs a permission. No."]);
  expect(step.history.attempts).toBe(0);
});

const spending = (...seats) => ({
  ...{ limits: { budgetUsd: 20 }, costUsd: 0, shares: {}, unpriced: 0, priced: { usd: 0, hours: 0 } },
  workers: seats.map((seat) => ({ seat, phase: "working" })),
});

test("what is promised to one seat is not promised to another", () => {
  const saved = spending("slow", "quick");
  const share = (seat) => takeShare({ saved }, { seat });

  expect([share("slow"), share("quick")]).toEqual([10, 10]);
  settleSession(saved, "quick", 7);
  expect(share("quick")).toBe(3);
  settleSession(saved, "quick", 3);
  expect(share("quick")).toBe(0);
});

test("a killed session is charged for its time at the run's rate, up to its share", () => {
  const saved = spending("main");
  const after = (hours, reported) => {
    takeShare({ saved }, { seat: "main" });
    settleSession(saved, "main", reported, saved.shares.main.since + hours * 3_600_000);
    return saved.costUsd;
  };

  expect([after(0.5), after(1, 4), after(0.5), after(100)]).toEqual([5, 9, 11, 20]);
  expect(saved.unpriced).toBe(3);
});

test("a check that an agent wrote cannot open the profile to any command", () => {
  const checks = ["node", "sh -c", "curl example.com", "git push", "node --test a.js", "grep -q a b"];

  expect(checks.filter(isFitRule)).toEqual(["node --test a.js", "grep -q a b"]);
});

test("a limit is waited out until it resets, or for longer each time", () => {
  expect(restUntil(900_000, 0, 1000)).toBe(900_000);
  expect([0, 1, 20].map((limits) => restUntil(undefined, limits, 0))).toEqual([60_000, 120_000, 1_800_000]);
  expect(restUntil(5, 3, 1000)).toBe(9000);
});

test.each([
  ["90m", new Date(2030, 0, 4, 19, 30)],
  ["1d 2 Hours", new Date(2030, 0, 5, 20)],
  ["19:15", new Date(2030, 0, 4, 19, 15)],
  ["7:30", new Date(2030, 0, 5, 7, 30)],
  ["2030-01-07", new Date(2030, 0, 7)],
  ["2030-01-07 09:00", new Date(2030, 0, 7, 9)],
])("--until %s", (typed, time) => {
  expect(readUntil(typed, new Date(2030, 0, 4, 18).getTime())).toBe(time.getTime());
});

test.each(["", "8", "3 months", "25:00", "0h", "2001-01-01", `${"9".repeat(30)}d`])(
  "--until %j is refused",
  (typed) => {
    expect(() => readUntil(typed, Date.now())).toThrow(/is not/);
  },
);

const task = (key, rest = {}) => ({ key, title: key, checks: ["true"], size: "small", ...rest });

test.each([
  [[], "There are no tasks."],
  [[task("a", { after: ["b"] }), task("b", { after: ["a"] })], "wait on each other: a → b → a"],
  [[task("a", { checks: [] })], "a has no criteria"],
  [[task("a", { size: "large" })], "more than one session's work"],
  [[task("a", { accept: Array(10).fill("It works.") })], "more than one session's work"],
  [[task("a", { after: ["z"] })], "z, which is no task"],
  [[task("a"), task("a")], "Two tasks have the key a"],
  [[task("a", { title: " " })], "tasks.0.title"],
])("an unsound plan is refused (%#)", (tasks, problem) => {
  const { plan, problems } = readPlan({ goal: "Build it", tasks }, []);

  expect(plan).toBeUndefined();
  expect(problems.join()).toContain(problem);
});
