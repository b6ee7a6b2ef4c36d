// Usage: npm run measure:search -- [LOCOMO.json]. Scores `search` on the labelled coding queries, and on LoCoMo
// conversations: a store for each, a note for each session, and a hit where one of the top five notes is a session
// that the question's evidence names.
import { readFileSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { createProject } from "../bench/seed.mjs";
import { loadSource, share } from "./source.mjs";

await import("../build.mjs");
const { search, openState } = loadSource("memory/search.ts", "records/state.ts");
const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));

/** For each question, the place from 0 of the first wanted note among the top five, or -1. */
async function places(notes, questions) {
  const project = createProject(1, 1);
  for (const [name, [title, body]] of Object.entries(notes))
    project.write(`.agentstate/notes/${name}.md`, `---\nid: ${project.random.id("n")}\n---\n# ${title}\n\n${body}\n`);
  const state = await openState(project.dir);
  const found = questions.map(([query, ...wanted]) =>
    search(state, query, { limit: 5 }).findIndex((hit) => wanted.includes(basename(hit.file, ".md"))),
  );
  rmSync(project.root, { recursive: true });
  return found;
}

const within = (top, found) => share(found.filter((place) => place >= 0 && place < top).length, found.length);

const { notes, queries } = readJson(new URL("../../test/memory/coding-queries.json", import.meta.url));
const coding = await places(notes, queries);
console.log(`Coding queries: first ${within(1, coding)}, in the top five ${within(5, coding)}`);

const all = [];
for (const { sample_id: name, conversation, qa } of process.argv.slice(2).flatMap(readJson)) {
  const sessions = Object.keys(conversation)
    .filter((key) => /^session_\d+$/.test(key))
    .map((key) => [
      key,
      [
        conversation[`${key}_date_time`],
        conversation[key].map(({ speaker, text }) => `${speaker}: ${text}`).join("\n"),
      ],
    ]);
  const questions = qa
    .filter(({ category, evidence }) => category <= 4 && evidence?.length > 0)
    .map(({ question, evidence }) => [
      question,
      ...[...evidence.join(" ").matchAll(/D(\d+):/g)].map(([, n]) => `session_${n}`),
    ]);
  const found = await places(Object.fromEntries(sessions), questions);
  console.log(`${name}: ${within(5, found)}`);
  all.push(...found);
}
if (all.length > 0) console.log(`LoCoMo: in the top five ${within(5, all)}`);
