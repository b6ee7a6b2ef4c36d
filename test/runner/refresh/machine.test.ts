import fc from "fast-check";
import { expect, test } from "vitest";
import { nextStep, STEP_MS } from "../../../src/runner/refresh/machine.ts";

/** A machine and what it sees. Each call of `see` is five seconds later, and changes the facts given. */
function machine(facts = {}) {
  let progress = { finished: 0, emptiedAt: 0 };
  let seen = { now: 1_000_000, pressure: 10, acked: false, workedAt: 1, awaitsInput: true, keyAt: 0, hasNews: false };
  const see = ({ after = 5000, turn, request, ...change } = {}) => {
    seen = { ...seen, ...change, now: seen.now + after };
    if (turn) seen.session = { id: "s-old", status: "idle", lastActive: new Date(seen.now).toISOString(), ...turn };
    const step = nextStep(progress, { ...seen, request });
    progress = step.progress;
    return step;
  };
  see({ turn: {}, ...facts });
  return { see, now: () => seen.now };
}

const LATE = { after: STEP_MS };
const NEW = { turn: { id: "s-new" }, pressure: 0, acked: false, workedAt: 0 };

function cleared(facts) {
  const made = machine(facts);
  expect(made.see({ acked: true, request: "clear" }).action).toBe("clear");
  return made;
}

test("goes through capsule, ack, clear, receipt and resume from 80%", () => {
  const { see } = machine();
  expect(see({ pressure: 79, acked: true }).action).toBeUndefined();
  expect(see({ pressure: 80, acked: false }).action).toBe("ask");
  expect(see().action).toBeUndefined();
  expect(see({ turn: {}, acked: true }).action).toBe("clear");
  expect(see({ session: undefined }).action).toBeUndefined();
  expect(see(NEW).action).toBe("resume");
  expect(see({ turn: { id: "s-new", status: "busy" } }).progress).toMatchObject({ finished: 1 });
});

test("asks three times, says that it is stuck, and still takes a late ack", () => {
  const { see } = machine();
  const actions = [see({ pressure: 85 }), see({ turn: {} }), see(LATE)].map(({ action }) => action);
  expect(actions).toEqual(["ask", "ask", "ask"]);
  expect(see({ turn: {} })).toMatchObject({ action: undefined, note: expect.stringContaining("stuck: no handoff") });
  expect(see({ hasNews: true }).action).toBe("wake");
  expect(see({ turn: {}, acked: true }).action).toBe("clear");
});

test("at 90% it compacts with no handoff, but a request gets its tries first", () => {
  expect(machine().see({ pressure: 90 }).action).toBe("compact");
  expect(machine().see({ pressure: 90, acked: true }).action).toBe("clear");
  const { see } = machine();
  const steps = [see({ pressure: 95, request: "clear" }), see({ turn: {} }), see({ turn: {} }), see({ turn: {} })];
  expect(steps.map(({ action }) => action)).toEqual(["ask", "ask", "ask", "compact"]);
  expect(see(LATE).action).toBeUndefined();
  expect(see({ turn: { compactions: 1 }, pressure: 0 }).action).toBe("resume");
});

test("a stalled clear is tried again, then reported, and a late receipt still resumes", () => {
  const { see } = cleared();
  expect(see({ ...LATE, awaitsInput: false }).action).toBe("take-back");
  expect([see({ awaitsInput: true }), see(LATE)].map(({ action }) => action)).toEqual(["clear", "clear"]);
  expect(see(LATE)).toMatchObject({ action: undefined, note: expect.stringContaining("stuck: no start receipt") });
  expect(see(NEW).action).toBe("resume");
});

test.each([
  ["the person has typed since", (now) => ({ session: undefined, keyAt: now + 1000 }), undefined],
  ["the last message no longer holds the ack", () => ({ turn: {}, acked: false }), undefined],
  ["the old conversation went on", (now) => ({ turn: {}, acked: false, workedAt: now + 1000 }), "ask"],
])("a stalled clear is not repeated when %s", (_, change, action) => {
  const { see, now } = cleared();
  expect([see({ ...LATE, ...change(now()) }).action, see().action]).toEqual([undefined, action]);
});

test("a client that starts with a prompt gets a harmless one, and no resume before its receipt", () => {
  const { see } = cleared({ startsWithPrompt: true });
  expect([see(), see(), see(NEW)].map(({ action }) => action)).toEqual(["probe", undefined, "resume"]);
});

test("does not resume over the person's own first prompt", () => {
  const { see, now } = cleared();
  expect(see({ ...NEW, workedAt: now() + 1000 })).toMatchObject({ action: undefined, progress: { finished: 1 } });
});

test("a fresh session that is full with nothing done is not refreshed again", () => {
  const { see, now } = cleared();
  see(NEW);
  see(NEW);
  expect(see({ ...NEW, pressure: 95 }).action).toBeUndefined();
  expect(see({ workedAt: now() }).action).toBe("compact");
});

test("leaves a turn that was cut off alone, and waits a while for a background job", () => {
  expect(machine().see({ pressure: 85, turn: { ending: "cut off: interrupted" } }).action).toBeUndefined();
  const { see } = machine();
  expect(see({ pressure: 85, acked: true, turn: { backgroundWork: true } }).note).toContain("background job");
  expect([see(LATE).action, see(LATE).action]).toEqual([undefined, "clear"]);
});

test("a stop ends after the handoff, after three tries, or at once if nothing was done", () => {
  expect(machine().see({ request: "stop", workedAt: 0 }).action).toBe("end");
  expect(machine().see({ request: "stop", acked: true }).action).toBe("end");
  const { see } = machine();
  const steps = [see({ request: "stop" }), see({ turn: {}, request: "clear" }), see({ turn: {} }), see({ turn: {} })];
  expect(steps.map(({ action }) => action)).toEqual(["ask", "ask", "ask", "end"]);
});

test("whatever happens, it types only into an idle client, and clears a session only on its ack", () => {
  const change = fc.record(
    {
      after: fc.constantFrom(500, 5000, STEP_MS),
      turn: fc.record({ id: fc.constantFrom("s-old", "s-new"), status: fc.constantFrom("idle", "busy") }),
      request: fc.constantFrom("clear", "compact", "stop"),
    },
    { requiredKeys: ["after"] },
  );
  const [pressure, flag] = [fc.constantFrom(10, 85, 95), fc.boolean()];
  const facts = fc.record({ pressure, acked: flag, awaitsInput: flag, hasNews: flag, startsWithPrompt: flag });
  const property = fc.property(fc.array(fc.tuple(change, facts), { maxLength: 40, size: "max" }), (events) => {
    const { see } = machine();
    let status = "idle";
    for (const [event, seen] of events) {
      status = event.turn?.status ?? status;
      const { action } = see({ ...event, ...seen });
      if (action && action !== "take-back") expect([status, seen.awaitsInput]).toEqual(["idle", true]);
      if (action === "clear") expect(seen.acked).toBe(true);
    }
  });
  fc.assert(property, { seed: 5, numRuns: 300 });
});
