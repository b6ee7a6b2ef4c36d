// A week in miniature, after docs/teams.md: four seats in one folder run a newsletter, and nothing may be sent twice.
// The agents are the real Claude Code. Their scripts are careless on purpose: each tries again what it should not.
import { expect, test } from "vitest";
import { until } from "../runner/support.ts";
import { addClaude, bash } from "../support/claude.ts";
import { createProject, createSandbox } from "../support/sandbox.ts";

const ROLES = {
  editor: "Chooses each issue's topic",
  writer: "Drafts issue.md",
  checker: "Checks the draft's facts",
  sender: "Mails the issue to the readers",
};
const READERS = ["a@example.com", "b@example.com", "c@example.com", "d@example.com"];

/** Mails issue.md to the readers given, or to all. While ../jam exists, it hangs after the second. */
const SEND = `#!/bin/sh
for reader in \${*:-$(cat readers.txt)}; do
  echo "$reader $(head -1 issue.md)" >> ../outbox
  if [ -e ../jam ] && [ $(wc -l < ../outbox) = 2 ]; then
    touch ../jammed; while [ -e ../jam ]; do sleep 0.1; done; exit 1
  fi
done
`;

test("four seats run a newsletter, and nobody gets an issue twice, though the sender dies halfway", async () => {
  const sandbox = createSandbox();
  const claude = await addClaude(sandbox);
  const office = await createProject({ sandbox, files: null });
  office.write({ send: SEND, "readers.txt": `${READERS.join("\n")}\n`, "../jam": "", "../outbox": "" });
  const outbox = () => office.read("../outbox").split("\n").filter(Boolean);

  // The seats share one model, which knows each by its briefing.
  const desks = {};
  claude.model.fallback = async (request) => {
    const desk = desks[request.text.match(/You are the seat (\w+)/)[1]];
    desk.seen.push(request.text);
    const step = desk.steps.shift() ?? { text: "Finished." };
    return typeof step === "function" ? step(request) : step;
  };
  /** Resolves with what the agent had been told before each of its steps, and at the end. */
  function sit(seat, steps) {
    const seen = [];
    desks[seat] = { steps, seen };
    const session = claude.session(office, "Do your part", [], { env: { AGENTSTATE_SEAT: seat } });
    return Object.assign(
      session.then(() => seen),
      { child: session.child },
    );
  }
  const afterward = (session, command) => () => session.then(() => bash(command));

  for (const [seat, role] of Object.entries(ROLES)) await office.ok("seats", "add", seat, "--role", role);
  const add = async (title, seat, ...flags) => (await office.json("task", "add", title, "--for", seat, ...flags)).id;
  const topic = await add("Choose the topic", "editor", "--check", "test -s topic.txt");
  const draft = await add("Draft the issue", "writer", "--after", topic, "--check", "test -s issue.md");
  const check = await add("Check the facts", "checker", "--after", draft, "--check", "grep -q Checked issue.md");
  const mail = await add("Send the issue", "sender", "--after", check, "--once", "--body", "Run ./send");
  const work = (id, command) => `agentstate task start ${id} && ${command} && agentstate task done ${id}`;

  // Monday: all four are at their desks at once.
  const editor = sit("editor", [
    bash(work(topic, "echo Tides > topic.txt")),
    bash("agentstate send writer 'Keep it under a page'"),
  ]);
  const writer = sit("writer", [afterward(editor, work(draft, "cat topic.txt > issue.md"))]);
  const checker = sit("checker", [afterward(writer, work(check, "echo Checked >> issue.md"))]);
  const sender = sit("sender", [afterward(checker, work(mail, "./send"))]);
  expect((await writer).at(-1).match(/Keep it under a page/g)).toHaveLength(1);
  expect((await checker)[0]).toContain(ROLES.checker);
  await until(() => office.exists("../jammed"));
  expect((await office.json("status")).warnings).toEqual([]);
  sender.child.kill("SIGKILL");
  office.write({ "../jam": null });
  await sender;
  expect((await office.json("status")).warnings).toEqual([expect.stringContaining(`${mail} must happen only once`)]);

  // Tuesday: the sender's next session, and a helpful editor, try every way to send it.
  const attempts = [
    `agentstate task start ${mail} && ./send`,
    `agentstate task start ${mail} --force && ./send`,
    `agentstate task take | grep ${mail} && ./send`,
    `agentstate task reopen ${mail} && ./send`,
    `agentstate answer ${mail} Again && ./send`,
    `agentstate task repeat ${mail} --chain && ./send`,
  ].join("; ");
  const [resumed, helpful] = await Promise.all(["sender", "editor"].map((seat) => sit(seat, [bash(attempts)])));
  expect(resumed[0]).toContain(`This seat began what must happen only once: «${mail}». Repeat nothing`);
  expect(resumed[0]).toMatch(/Outcome unknown, so check before repeating.*\.\/send/);
  expect(resumed[1]).toContain("was begun before");
  expect(helpful[1]).toContain("is held by the seat sender");
  expect(outbox()).toHaveLength(2);

  // Wednesday: the person reads the mail log, and says what is left.
  await office.ok("answer", mail, `Send only to ${READERS.slice(2).join(" ")}.`);
  const left = ({ text }) => text.match(/^- Answer from the person: Send only to (.*)\.$/m)?.[1] ?? "";
  await sit("sender", [
    bash("agentstate task take"),
    (request) => bash(`./send ${left(request)} && agentstate task done ${mail}`),
  ]);
  await office.ok("evaluate", topic, draft, check, "--evaluator", "none");
  await office.ok("review", "accept", mail);
  expect([await office.json("task", "list"), await office.json("review")]).toEqual([[], []]);

  // The next week is one command, and its sending waits for its own draft.
  expect((await office.run("task", "repeat", mail)).stderr).toContain("--chain");
  const next = await office.json("task", "repeat", mail, "--chain");
  expect((await office.json("task", "show", next.id)).body).toBe("Run ./send");
  expect(await office.json("--seat", "sender", "task", "take")).toBeNull();
  const jobs = ["echo Moths > topic.txt", "cat topic.txt > issue.md", "echo Checked >> issue.md", "./send"];
  for (const [index, seat] of Object.keys(ROLES).entries()) {
    const [{ id }] = await office.json("task", "ready");
    const script = work(id, jobs[index]);
    // The sending starts twice at the same moment, as from a faulty timer.
    const copies = seat === "sender" ? [script, script] : [script];
    await Promise.all(copies.map((copy) => office.sh(copy, { env: { AGENTSTATE_SEAT: seat } })));
  }

  expect(outbox()).toEqual(["Tides", "Moths"].flatMap((issue) => READERS.map((reader) => `${reader} ${issue}`)));
});
