import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { addNote, forgetNote } from "../../src/memory/edit-notes.ts";
import { search } from "../../src/memory/search.ts";
import { noteKind } from "../../src/records/note.ts";
import { survey } from "../../src/store/hand-edits.ts";
import { createProject } from "../support/sandbox.ts";
import { INJECTION, SECRET, stateOf, writeNotes } from "./support.ts";

const ids = async (project, query, options?, seat?) =>
  search(await stateOf(project, seat), query, options).map(({ id }) => id);

test("it finds other forms of a word, identifiers, paths, accents and unspaced scripts", async () => {
  const project = await createProject();
  writeNotes(project, {
    stem: ["Retrying", "The workers ran the migrations."],
    code: ["Lookup", "Call getUserById in src/auth/HTTPServer.ts."],
    near: ["People", "Get a user, sorted by id, from the auth server."],
    accent: ["Café", "Die Straße, a résumé and Ελλάδα."],
    zh: ["备注", "数据库连接池耗尽时会超时"],
    ja: ["メモ", "ログインのテストが失敗する"],
    th: ["Thai", "การทดสอบฐานข้อมูล"],
    stop: ["To do", ""],
  });
  const expected = {
    stem: ["retries", "run migrate", "migr"],
    code: ["get_user_by_id", "getuserbyid", "src/auth/HTTPServer.ts", "http server"],
    accent: ["cafe", "RESUME", "strasse", "ελλαδα", "cafe\u0301"],
    zh: ["连接池", "池"],
    ja: ["テスト", "ﾛｸﾞｲﾝ"],
    th: ["ฐานข้อมูล"],
    stop: ["to do"],
  };
  for (const [id, queries] of Object.entries(expected))
    for (const query of queries) expect((await ids(project, query))[0], query).toBe(id);
  for (const query of ["constructor", "__proto__", "(((", "nothing"]) expect(await ids(project, query)).toEqual([]);
});

test("expired and superseded notes are marked, and come after every current match", async () => {
  const project = await createProject();
  const many = Array.from({ length: 40 }, (_, n) => [`old${n}`, ["Deploy deploy", "deploy", "until: 2020-01-01"]]);
  writeNotes(project, {
    ...Object.fromEntries(many),
    replaced: ["Deploy deploy deploy", "deploy deploy"],
    current: ["Shipping", `${"Other words. ".repeat(80)}Then deploy it.`, "supersedes: replaced"],
  });
  const [first, second, third] = await project.json("search", "deploy", "--limit", "3");
  expect(first).toMatchObject({ id: "current", kind: "note", title: "Shipping", expired: false });
  expect(first.snippet).toMatch(/^.{0,200}$/);
  expect(first.snippet).toContain("Then deploy it.");
  expect(second).toMatchObject({ id: "replaced", supersededBy: "current" });
  expect(third.expired).toBe(true);
});

test("it ranks all kinds together, and filters by kind, seat, file and date", async () => {
  const project = await createProject();
  await project.ok("task", "add", "Okapi task");
  await project.ok("decide", "Okapi decision", "--why", "See src/okapi.tsx");
  await project.ok("handoff", "--did", "Fed the okapi in src/okapi.ts", "--next", "Run npm test in src/zoo");
  await project.ok("artifact", "save", {
    input: `Report\n${"filler line\n".repeat(5000)}okapi <private>${SECRET}</private>\n`,
  });
  writeNotes(project, {
    about: ["Okapi", "", "files: [src]\nseat: qa\ncreated: 2020-05-05T12:00:00Z"],
    own: ["Okapi", "", "personal: true\nseat: qa"],
  });
  const kinds = async (...args) => (await project.json("search", ...args)).map(({ kind }) => kind).sort();
  expect(await kinds("okapi")).toEqual(["artifact", "decision", "handoff", "note", "task"]);
  expect(await kinds("okapi", "--kind", "tasks,decision")).toEqual(["decision", "task"]);
  expect(await kinds("--file", "src/okapi.ts")).toEqual(["handoff", "note"]);
  expect(await kinds("okapi", "--seat", "qa")).toEqual(["note", "note"]);
  expect(await ids(project, "okapi", { since: "2020-05-04", until: "2020-05-06" })).toEqual(["about"]);
  expect((await project.sh(`grep -rl ${SECRET} .agentstate .git`)).stdout).toBe("");
  for (const args of [[], ["x", "--limit", "0"], ["x", "--kind", "poem"], ["x", "--since", "last week"]])
    expect((await project.run("search", ...args)).code).toBe(2);
});

test("the index follows edits and removals through its merges, and survives damage", async () => {
  const project = await createProject();
  const batch = (from, word) =>
    Object.fromEntries(
      Array.from({ length: 60 }, (_, n) => [`n${from + n}`, [`Note ${from + n}`, `${word} item${from + n}`]]),
    );
  for (const from of [0, 60, 120]) {
    writeNotes(project, batch(from, "apple"));
    expect(await ids(project, "apple", { limit: 999 })).toHaveLength(from + 60);
  }
  writeNotes(project, { n5: ["Note 5", "mango item5"], broken: ["Broken", "apple", "until: soon"] });
  project.write({ ".agentstate/notes/n6.md": null });
  expect(await ids(project, "mango")).toEqual(["n5"]);
  expect(await ids(project, "apple", { limit: 999 })).toHaveLength(178);
  for (const _ of [1, 2]) expect((await project.run("search", "apple")).stderr).toMatch(/notes\/broken.md:2: `until`/);

  const folder = join(project.dir, ".agentstate/.local/cache/search");
  for (const damage of [
    (bytes) => bytes.subarray(0, bytes.length >> 1),
    (bytes) => bytes.fill(0, 8, bytes.length >> 1),
  ]) {
    for (const name of readdirSync(folder)) writeFileSync(join(folder, name), damage(readFileSync(join(folder, name))));
    expect(await project.json("search", "item170")).toMatchObject([{ id: "n170" }]);
  }
});

test("parsed records that are cut short or garbled in the cache are parsed again", async () => {
  const project = await createProject();
  writeNotes(project, { one: ["Größe", "okapi ".repeat(200)] });
  const shown = await project.json("note", "show", "one");
  const folder = join(project.dir, ".agentstate/.local/cache/documents");
  const file = join(folder, String(readdirSync(folder).find((name) => name.startsWith("notes"))));
  const sound = readFileSync(file);
  for (const damaged of [sound.subarray(0, 500), Buffer.from(sound).fill(0, 200, 500)]) {
    writeFileSync(file, damaged);
    expect(await project.json("note", "show", "one")).toEqual(shown);
    expect(readFileSync(file)).toEqual(sound);
  }
});

test("on a state that git surveys, the index follows writes, hand edits, removals and rulings", async () => {
  const project = await createProject();
  async function found() {
    const twice = [];
    for (const _ of [1, 2]) {
      const state = await stateOf(project);
      state.trees = (await survey(state)).trees;
      twice.push({ titles: search(state, "okapi").map(({ title }) => title), listed: state.rows.has(noteKind) });
    }
    expect(twice[1].titles).toEqual(twice[0].titles);
    return { titles: twice[1].titles.sort(), listed: twice[1].listed };
  }
  const add = async (title, body?) => addNote(await stateOf(project), { title, body });
  const [one, two] = [await add("Okapi one"), await add("Okapi two")];
  await add("Okapi held", INJECTION);
  expect(await found()).toEqual({ titles: ["Okapi one", "Okapi two"], listed: false });
  await forgetNote(await stateOf(project), one.id);
  expect(await found()).toEqual({ titles: ["Okapi two"], listed: false });
  await project.ok("review", "approve", (await project.json("review"))[0].id);
  expect(await found()).toEqual({ titles: ["Okapi held", "Okapi two"], listed: false });
  writeNotes(project, { [two.id]: ["Okapi typed"] });
  expect(await found()).toEqual({ titles: ["Okapi held", "Okapi typed"], listed: true });
});
