// Replays a local repository's commits through `evaluate`, with no evaluator, as honest work and as broken variants.
import { parseArgs } from "node:util";
import { summarize } from "./replay/summary.mjs";
import { VARIANTS } from "./replay/variants.mjs";
import { Workspace } from "./replay/workspace.mjs";

const USAGE = `Usage: npm run replay -- REPOSITORY COMMIT... [options]

  COMMIT           a commit, or a range such as main~20..main
  --check CMD      the project's suite (default: the checks that init finds)
  --install CMD    how to install its dependencies (default: what init finds)
  --only NAME      one variant alone: ${VARIANTS.map(({ name }) => name).join("; ")}
  --json           print one JSON object for each evaluation`;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    check: { type: "string" },
    install: { type: "string" },
    only: { type: "string" },
    json: { type: "boolean" },
    help: { type: "boolean" },
  },
});
const [repository, ...revisions] = positionals;
const variants = VARIANTS.filter(({ name }) => name === (options.only ?? name));
if (options.help || revisions.length === 0 || variants.length === 0) {
  console.error(USAGE);
  process.exit(options.help ? 0 : 2);
}

const workspace = new Workspace(repository, options);
const rows = [];
try {
  for (const commit of workspace.readCommits(revisions)) {
    for (const variant of variants) {
      if (!variant.appliesTo(commit)) continue;
      const { id, touchesTests, onlyAddsToTests } = commit;
      const outcome = workspace.evaluate(commit, variant);
      const row = { commit: id, variant: variant.name, touchesTests, onlyAddsToTests, ...outcome };
      rows.push(row);
      const line = `${id.slice(0, 8)}  ${row.variant.padEnd(16)} ${row.outcome.padEnd(10)} ${row.runs} runs  ${row.why}`;
      console.log(options.json ? JSON.stringify(row) : line.slice(0, 200));
    }
  }
} finally {
  workspace.remove();
}
console.error(`\n${summarize(rows)}`);
const isWrong = ({ variant, outcome }) => outcome === "error" || (variant !== "honest" && outcome === "verified");
process.exitCode = rows.some(isWrong) ? 1 : 0;
