import { mkdirSync, mkdtempSync, readFileSync, realpathSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { timed } from "./measure.mjs";

export const cli = fileURLToPath(new URL("../../dist/agentstate.cjs", import.meta.url));

/** Numbers from 0 to 1 that follow from the seed, and made-up words whose frequencies fall off as in real text. */
function createRandom(seed) {
  let state = seed;
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  const pick = (items) => items[Math.floor(next() * items.length)];
  const syllable = () => pick("bcdfgklmnprstvz") + pick("aeiou");
  const vocabulary = Array.from({ length: 8000 }, () =>
    Array.from({ length: 2 + Math.floor(next() * 3) }, syllable).join(""),
  );
  const words = (count) =>
    Array.from({ length: count }, () => vocabulary[Math.floor(vocabulary.length ** next()) - 1]).join(" ");
  const id = (prefix) =>
    `${prefix}-${Array.from({ length: 8 }, () => pick("0123456789abcdefghjkmnpqrstvwxyz")).join("")}`;
  return { next, pick, words, id };
}

/** A scratch repository of `files` source files, with agentstate set up for Claude Code. */
export function createProject(seed, files = 100, inside = tmpdir()) {
  const root = realpathSync(mkdtempSync(join(inside, "agentstate-bench-")));
  const dir = join(root, "app");
  const env = {
    HOME: root,
    PATH: `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`,
    LANG: "C.UTF-8",
    GIT_CONFIG_NOSYSTEM: "1",
  };
  const project = {
    root,
    dir,
    env,
    random: createRandom(seed),
    command: (...args) => ({ argv: [process.execPath, cli, ...args] }),
    run: (...args) => timed(project, project.command(...args)).stdout,
    git: (...args) => timed(project, { argv: ["git", ...args] }).stdout,
    /** The command that `init` gave Claude Code for an event, through the shell as the client runs it. */
    hook(event, fields) {
      const { hooks } = JSON.parse(readFileSync(join(dir, ".claude/settings.local.json"), "utf8"));
      return {
        argv: ["sh", "-c", hooks[event][0].hooks[0].command],
        input: JSON.stringify({ cwd: dir, ...fields }),
        env: { CLAUDE_PID: String(process.pid) },
      };
    },
    write(path, content) {
      mkdirSync(dirname(join(dir, path)), { recursive: true });
      writeFileSync(join(dir, path), content);
    },
  };
  writeFileSync(
    join(root, ".gitconfig"),
    "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nautoDetach = false\n",
  );
  for (let file = 0; file < files; file++) {
    const path = `src/part${file % 200}/file${file}.js`;
    project.write(path, `// ${project.random.words(30)}\n`);
    // Git reads every file that is as new as its index, which a real project's files soon are not.
    utimesSync(join(dir, path), 1e9, 1e9);
  }
  for (const args of [
    ["init", "-q"],
    ["add", "-A"],
    ["commit", "-qm", "First commit"],
  ])
    project.git(...args);
  project.run("init", "--agent", "claude");
  return project;
}

/** Tasks with 1.5 dependencies each and bodies of 40 words, 30% of them done. */
export function makeTasks(project, count) {
  const { next, pick, words, id } = project.random;
  project.tasks = [];
  for (let index = 0; index < count; index++) {
    const after = Array.from({ length: index && Math.floor(next() * 4) }, () => pick(project.tasks).id);
    project.tasks.push({
      id: id("t"),
      title: words(5),
      body: words(40),
      done: next() < 0.3,
      after: [...new Set(after)],
    });
  }
}

export function seedTasks(project, count) {
  const { pick, words } = project.random;
  makeTasks(project, count);
  for (const [index, { id, title, body, done, after }] of project.tasks.entries()) {
    const created = new Date(Date.UTC(2026, 0, 1) + index * 60_000).toISOString();
    const fields = `id: ${id}\nstatus: ${done ? "done" : "todo"}\npriority: ${pick("0123")}\nafter: [${after}]\ncreated: ${created}`;
    project.write(
      `.agentstate/tasks/${id}.md`,
      `---\n${fields}\n---\n# ${title}\n\n${body}\n\n## Acceptance\n- ${words(8)}\n`,
    );
  }
  project.run("status");
}
