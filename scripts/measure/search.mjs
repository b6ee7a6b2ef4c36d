// Usage: npm run measure:search -- LOCOMO.json. Scores `search` on LoCoMo conversations: a store for each, a note for
// each session, and a hit where one of the top five notes is a session that the question's evidence names.
import { readFileSync, rmSync } from "node:fs";
import { createProject } from "../bench/seed.mjs";
import { loadSource, share } from "./source.mjs";

const [file] = process.argv.slice(2);
if (!file) throw new Error("Usage: npm run measure:search -- LOCOMO.json");
await import("../build.mjs");
const { search, openState } = loadSource("memory/search.ts", "records/state.ts");

const total = { hits: 0, asked: 0 };
for (const { sample_id: name, conversation, qa } of JSON.parse(readFileSync(file, "utf8"))) {
  const project = createProject(1, 1);
  for (const key of Object.keys(conversation).filter((key) => /^session_\d+$/.test(key))) {
    const lines = conversation[key].map(({ speaker, text }) => `${speaker}: ${text}`);
    const id = project.random.id("n");
    project.write(
      `.agentstate/notes/${key}.md`,
      `---\nid: ${id}\n---\n# ${conversation[`${key}_date_time`]}\n\n${lines.join("\n")}\n`,
    );
  }
  const state = await openState(project.dir);
  const questions = qa.filter(({ category, evidence }) => category <= 4 && evidence?.length > 0);
  const hits = questions.filter(({ question, evidence }) => {
    const wanted = [...evidence.join(" ").matchAll(/D(\d+):/g)].map(([, session]) => `session_${session}.md`);
    return search(state, question, { limit: 5 }).some((hit) => wanted.some((ending) => hit.file.endsWith(ending)));
  });
  console.log(`${name}: ${share(hits.length, questions.length)}`);
  total.hits += hits.length;
  total.asked += questions.length;
  rmSync(project.root, { recursive: true });
}
console.log(`In the top five: ${share(total.hits, total.asked)}`);
