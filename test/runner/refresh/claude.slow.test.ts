import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { projectWith } from "../../support/clients.ts";
import { bash } from "../../support/model.ts";
import { ackIn, allowTmux, handingOff, openSeat, RESUME } from "../../support/seat.ts";
import { startTerminal, until } from "../../support/terminal.ts";

const REFRESHES = Number(process.env.AGENTSTATE_TEST_REFRESHES ?? 2);
const MANUAL = ["--permission-mode", "default"];
const TIMEOUT = 400_000;

async function open(prepare = () => {}) {
  const { project, model } = await projectWith("claude");
  await project.ok("context", "--cap", "100000");
  await prepare(project);
  const seat = await openSeat("claude", project, MANUAL);
  return { project, model, seat, conversations: () => model.requests.filter(({ isFirst }) => isFirst) };
}

test(`refreshes ${REFRESHES} times in a row at 80%, then compacts at 90% with no handoff, and on request`, {
  timeout: TIMEOUT + REFRESHES * 60_000,
}, async () => {
  const { project, model, seat, conversations } = await open((project) =>
    project.write({ ".claude/settings.json": JSON.stringify({ permissions: { allow: ["Bash(touch:*)"] } }) }),
  );
  const rounds = Array.from({ length: REFRESHES }, (_, index) => `Write part ${index} of src/walrus.js`);
  model.steps = [
    ...rounds.flatMap((next, index) => [
      // At a stop, the client's transcript can still be one reply behind.
      bash(`touch part-${index}`, { tokens: 81_000 }),
      { text: "This part is written.", tokens: 82_000 },
      ...handingOff(next, { tokens: 83_000 }),
    ]),
    bash("touch unsaved", { tokens: 92_000 }),
    { text: "Nearly full.", tokens: 93_000 },
    { text: "All done." },
  ];
  await seat.submit("Build the walrus");
  for (let count = 1; count <= REFRESHES + 1; count++) await seat.refreshed(count);
  await seat.waitFor((screen) => screen.includes("All done."));

  const resumed = conversations().slice(1, REFRESHES + 1);
  expect(resumed.map(({ text }, index) => text.includes(RESUME) && text.includes(rounds[index]))).toEqual(
    rounds.map(() => true),
  );
  expect(model.requests).toHaveLength(4 * REFRESHES + 3);
  expect(model.summaries).toBe(1);
  expect(model.requests.at(-1).text).toContain("unsaved");

  model.steps = [bash("agentstate refresh --compact"), ...handingOff("Tidy src/walrus.js"), { text: "Roomy." }];
  await seat.awaitInput();
  await seat.submit("/free-up-context");
  await seat.waitFor((screen) => screen.includes("Roomy."));
  await seat.refreshed(REFRESHES + 2);
  expect(model.requests.at(-2).text).toContain("Do no more work");
  expect(model.requests.at(-1).text).toContain("Tidy src/walrus.js");
  expect(model.summaries).toBe(2);
  expect(await project.ok("run", "--list")).toContain(`main (claude in tmux): ${REFRESHES + 2} refreshes`);
});

test("clears nothing on a near miss, an old ack, a dialog or a draft", { timeout: TIMEOUT }, async () => {
  const { project, model, seat, conversations } = await open();
  const waiting = (reason) => seat.waitFor((screen) => screen.includes(reason));
  let first = "";
  const nearMiss = (ack) => {
    first = ack;
    return ack.slice(0, -1);
  };
  model.steps = [
    bash("agentstate refresh"),
    ...handingOff("Write src/first.js", { say: nearMiss }),
    ...handingOff("Write src/second.js", { say: (ack) => `I will not say ${ack} yet.` }),
    () => ({ text: first }),
    { text: "No." },
  ];
  await seat.submit("Save and restart");
  await waiting("clear: stuck: no handoff with its exact ack");
  await seat.until(() => model.steps.length === 0);

  // The newest handoff's own ack is old too, once the person has asked for more.
  model.steps = [(request) => ({ text: `Noted.\n${request.text.match(/not say (.*) yet/)[1]}` })];
  await seat.awaitInput();
  await seat.submit("Also mend the narwhal");
  await waiting("Noted.");
  await sleep(4000);
  expect(seat.status().note).toContain("stuck");

  model.steps = [bash("node -e 'fs.writeFileSync(`approved`, ``)'")];
  await seat.submit("Make a file");
  await waiting("Do you want to proceed?");
  await project.ok("refresh");
  await waiting("an answer to its dialog");
  await sleep(4000);
  expect(await seat.screen()).toContain("Do you want to proceed?");

  const [handOff, ack] = handingOff("Write src/third.js");
  const typeDraft = async (request) => {
    await seat.keys("-l", "half a thought");
    await waiting("half a thought");
    return ack(request);
  };
  model.steps = [handOff, typeDraft, { text: "Back at work." }];
  await seat.keys("Escape");
  await waiting("send or delete the draft");
  await seat.until(() => model.steps.length === 1);
  await sleep(5000);
  expect(await seat.screen()).toMatch(/❯\shalf a thought\n/);
  expect(conversations()).toHaveLength(1);
  expect(project.exists("approved")).toBe(false);

  await seat.keys("C-u");
  await waiting("Back at work.");
  expect(conversations()).toHaveLength(2);
  expect(model.requests.at(-1).text).toContain("Write src/third.js");
  expect(model.requests.some(({ text }) => text.includes("half a thought"))).toBe(false);
});

test("resumes nothing without a start receipt", { timeout: TIMEOUT }, async () => {
  const { project, model, seat } = await open((project) => {
    const settings = JSON.parse(project.read(".claude/settings.local.json"));
    settings.hooks.SessionStart = undefined;
    project.write({ ".claude/settings.local.json": JSON.stringify(settings) });
  });
  model.steps = [bash("agentstate refresh"), ...handingOff("Write src/walrus.js")];
  await seat.submit("Save and restart");
  await seat.until(() => seat.status().note.includes("start receipt") && !seat.status().session);
  await seat.awaitInput();
  await sleep(4000);
  expect(await seat.screen()).toContain("clear: waiting for the start receipt");
  expect(model.requests).toHaveLength(3);
  expect(await project.ok("brief")).toContain("Write src/walrus.js");
});

test("a coordinator opens seats in one folder, wakes them, and stops them", { timeout: TIMEOUT }, async () => {
  const { project, model } = await projectWith("claude");
  const seats = allowTmux(project);
  const asCoordinator = { env: { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: "boss", AGENTSTATE_SEAT: "boss" } };
  for (const name of ["api", "web"]) await project.ok("run", "--tmux", "--seat", name, "--", ...MANUAL, asCoordinator);
  expect(await project.ok("run", "--tmux", "--seat", "api")).toContain("was already open");
  expect((await project.json("run", "--list")).map(({ seat }) => seat)).toEqual(["api", "web"]);
  expect((await project.run("uninstall")).stderr).toContain("The seat api is open in tmux");

  await project.ok("send", "api", "The walrus schema has changed", asCoordinator);
  await until(
    () => model.requests.length === 1,
    () => JSON.stringify(seats()),
  );
  expect(model.requests[0].text).toContain("The walrus schema has changed");
  const task = await project.json("task", "add", "Draw the narwhal");
  await project.ok("task", "assign", task.id, "web", asCoordinator);
  await until(() => model.requests.length === 2);
  expect(model.requests[1].text).toContain("A task in this seat's queue is ready");
  expect(model.requests[1].text).not.toContain("walrus schema has changed");

  model.steps = handingOff("Migrate src/schema.js");
  await project.ok("stop", "--seat", "api", asCoordinator);
  await until(
    () => seats().length === 1,
    () => JSON.stringify(seats()),
  );
  expect(ackIn(model.requests.at(-1))).toBeDefined();
  expect(await project.ok("brief", "--seat", "api")).toContain("Migrate src/schema.js");
  expect(await project.ok("stop", "--now")).toContain("Stopping web now");
  await until(() => seats().length === 0);
  expect(model.requests).toHaveLength(4);
  expect((await project.json("context")).sessions).toEqual([]);
});

test("outside tmux it says what to type, and a launch that cannot work says why", async () => {
  const { project, session } = await projectWith("claude");
  const { requests } = await session(project, "Free up context", [bash("agentstate refresh --compact")], { args: [] });
  expect(requests.at(-1).text).toContain("tell the person to type /compact");
  expect((await project.run("refresh")).stderr).toContain("The seat main is not open in tmux");
  expect((await project.run("run", "--tmux")).stderr).toContain("tmux is not installed");
  expect((await project.run("run", "--tmux", "--budget", "5")).code).toBe(2);

  allowTmux(project);
  const terminal = await startTerminal(project, ["sh", "-c", "agentstate run --tmux -- '--walrus;'; cat"]);
  await terminal.waitFor((screen) => /The client ended: .*unknown option '--walrus;'/.test(screen));
});
