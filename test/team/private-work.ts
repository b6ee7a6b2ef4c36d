// Plants a canary in every kind of private text, in a seeded order and between syncs, then looks for it everywhere.
import { expect } from "vitest";
import { playSession } from "../continuity/support.ts";
import { scriptEvaluator } from "../support/evaluator.ts";
import { createClones, syncAll } from "./clones.ts";

/** Every object of a repository, reachable or not. */
export const objectsIn = (project, repository) =>
  project.git(`--git-dir=${repository}`, "cat-file", "--batch-all-objects", "--batch");

/** Quotes its criterion, as a model may. */
const echoing = (text) => ({ pass: false, reason: `Not done: ${text}`, evidence: [] });

/** Each gets a clone, its session, a word that must stay private, and one that must be shared if it gives true. */
const STEPS = {
  async "prompt and last words"(_, session, secret) {
    await session.prompt(`Between us, ${secret} is leaving`);
    await session.stop(`I will not tell ${secret}`);
  },
  async "failing command in a handoff"(_, session, secret, open) {
    await session.command(`echo ${secret}; exit 1`);
    await session.run("handoff", "--did", `Wrote ${open}`, "--next", "Add a test for the export of a.js");
    return true;
  },
  async "rule quoted from a prompt"(clone, session, secret) {
    await session.prompt(`Never deploy on Fridays, because of ${secret}.`);
    const { stdout } = await session.run("--json", "rule", "add", "Never deploy on Fridays");
    await clone.ok("rule", "remove", JSON.parse(stdout).id);
  },
  async "rule that the person typed"(clone, _session, _secret, open) {
    await clone.ok("rule", "add", `Always ask ${open}`);
    return true;
  },
  async "subagent's report"(_, session, secret) {
    const words = `Found ${secret}\n${`More on ${secret}.\n`.repeat(2000)}`;
    await session.send("SubagentStop", { agent_id: "a1", agent_type: "Explore", last_assistant_message: words });
  },
  async "verdict with no task"(clone, session, secret) {
    await session.prompt(`Add a page about ${secret}`);
    clone.write({ "page.txt": String(secret.length + Math.random()) });
    await clone.run("evaluate", ...scriptEvaluator(clone, echoing).flags);
    expect(await clone.stateGit("grep", "-l", secret, "--", "evaluations")).not.toBe("");
  },
  async "personal note, undone"(clone, _, secret) {
    await clone.ok("note", "add", `About ${secret}`, "--personal", "--body", secret);
    await clone.ok("undo");
  },
  async "note made personal before a sync"(clone, _, secret) {
    const { id } = await clone.json("note", "add", `About ${secret}`);
    await clone.ok("note", "edit", id, "--personal");
  },
  async "personal note that is shared later"(clone, _, secret, open) {
    const { id } = await clone.json("note", "add", secret, "--personal");
    await clone.ok("note", "edit", id, "--no-personal", "--title", open);
    return true;
  },
  async "files written and committed by hand"(clone, _, secret, open) {
    const note = `---\nPersonal: Yes\n---\n# ${secret}\n`;
    clone.write({
      [`.agentstate/notes/${secret}.md`]: `\ufeff${note.replaceAll("\n", "\r\n")}`,
      [`.agentstate/notes/${secret}-wide.md`]: Buffer.from(note, "utf16le"),
      [`.agentstate/notes/${secret}-proposal.md`]: `---\nproposed: true\n---\n# ${secret}\n`,
      [`.agentstate/tasks/${open} "é".md`]: `# ${open}\n`,
    });
    await clone.stateGit("add", "-A");
    await clone.stateGit("commit", "-qm", `Thoughts on ${secret}\n\nAbout: ${secret}`);
    return true;
  },
  async "conflict over a note that became personal"(clone, _session, secret, open, other) {
    const { id } = await clone.json("note", "add", open, "--body", "First");
    await syncAll(clone, other);
    await other.ok("note", "edit", id, "--body", "Second");
    await clone.ok("note", "edit", id, "--personal", "--body", secret);
    expect((await syncAll(other, clone))[1].conflicts).toEqual([`notes/${id}.md`]);
  },
};

export async function playPrivateWork({ seed, rounds }) {
  let value = seed;
  const random = (count) => {
    value = (value * 48271) % 2147483647;
    return (value >> 4) % count;
  };
  const clones = await createClones();
  const sessions = clones.map((clone, index) => playSession(clone, `session-${index}`));
  const secrets = clones.map(() => []);
  const shared = [];
  const steps = Array.from({ length: rounds }, () => Object.values(STEPS)).flat();
  while (steps.length > 0) {
    const [step] = steps.splice(random(steps.length), 1);
    const who = random(2);
    const [secret, open] = [`canary${who}x${steps.length}x`, `public${steps.length}x`];
    if (await step(clones[who], sessions[who], secret, open, clones[1 - who])) shared.push(open);
    secrets[who].push(secret);
    if (random(3) === 0) await clones[who].ok("sync");
  }
  for (const session of sessions) await session.end();

  const [a, b] = clones;
  const [, , , last] = await syncAll(a, b, a, b);
  expect(last).toMatchObject({ sent: false, received: 0 });
  await a.git("init", "-q", "--bare", "../later.git");
  await a.ok("sync", "--remote", "../later.git");
  for (const remote of [clones.remote, "../later.git"]) {
    const objects = await objectsIn(a, remote);
    expect(objects.match(/.*canary.*/g), `seed ${seed}`).toBeNull();
    expect(shared.filter((word) => !objects.includes(word))).toEqual([]);
    await a.git(`--git-dir=${remote}`, "fsck", "--strict");
  }
  for (const [who, clone] of clones.entries()) {
    await clone.ok("ui", "--html", "../page.html");
    expect(clone.read("../page.html").match(/.{0,60}canary.{0,60}/g), `seed ${seed}`).toBeNull();
    const objects = await objectsIn(clone, ".git/agentstate");
    expect(objects).not.toContain(`canary${1 - who}`);
    // One step has no private text. Any other canary that is missing here was never planted.
    expect(secrets[who].filter((secret) => !objects.includes(secret)).length).toBeLessThanOrEqual(rounds);
    expect((await clone.json("rule", "list")).map(({ status }) => status)).toEqual(Array(rounds).fill("pinned"));
  }
}
