import { join } from "node:path";
import { expect, test } from "vitest";
import { packageFolder } from "../../scripts/clients.mjs";
import { PROJECT_TOOLS } from "../../scripts/offline.mjs";
import { createProject, createSandbox, repoRoot } from "../support/sandbox.ts";
import { addToolchain } from "../support/toolchains.ts";
import { fireHook } from "./support.ts";

const EVERY_CLIENT = "claude,codex,opencode,gemini,copilot,cursor,antigravity,muse";

async function projectWithTools(files) {
  const sandbox = createSandbox();
  for (const [name, spec] of Object.entries(PROJECT_TOOLS))
    sandbox.addProgram(name, join(packageFolder(spec), "node_modules/.bin", name === "berry" ? "yarn" : name));
  sandbox.addProgram("biome", join(repoRoot, "node_modules/.bin/biome"));
  return createProject({ sandbox, files, init: false });
}

async function use(project, ...flags) {
  await project.ok("init", "--agent", EVERY_CLIENT, ...flags);
  await project.ok("task", "add", "Edit __init__.py", "--body", "*  an untidy   list");
  await project.ok("artifact", "save", "-", "--title", "data.json", { input: '{"a":1}' });
  await fireHook(project, "SessionStart");
  await fireHook(project, "Stop");
}

/** The output of each command, which must succeed. */
async function runAll(project, commands) {
  const outputs = {};
  for (const command of commands) {
    const { code, stdout, stderr } = await project.sh(command);
    expect(code, `${command}\n${stdout}${stderr}`).toBe(0);
    outputs[command] = stdout;
  }
  return outputs;
}

const listed = (command, archive = "../out.tgz") =>
  `${command} >/dev/null && tar tzf ${archive} | sort && rm ${archive}`;

test.for([
  ["by default", { ".gitignore": ".yarn\n.pnp.*\n" }, "", []],
  ["with files of agentstate's at the top", { Dockerfile: "FROM scratch\n" }, "", ["--mcp"]],
  [
    "with a wide `files` list",
    { ".gitignore": ".yarn\n.pnp.*\n" },
    ', "files": ["**/*.md", ".claude/commands"]',
    ["--edit-shared"],
  ],
])("npm, pnpm and Yarn pack the same files as before, %s", async ([, files, fields, flags]) => {
  const project = await projectWithTools({
    "package.json": `{ "name": "app", "version": "1.0.0"${fields} }\n`,
    ...files,
    ".claude/commands/own.md": "# The project's own\n",
    "index.js": "",
  });
  await runAll(project, ["berry install"]);
  const packs = [
    listed("npm pack --pack-destination ..", "../app-1.0.0.tgz"),
    listed("pnpm pack --out ../out.tgz"),
    // Yarn 1 lists a folder even where it packs nothing in it.
    "yarn pack --filename ../out.tgz >/dev/null && tar tvzf ../out.tgz | awk '/^-/ { print $NF }' | sort",
    listed("berry pack --out ../out.tgz"),
    // Yarn 1 cannot leave anything out of a `files` list.
  ].filter((command) => !(fields && command.startsWith("yarn")));
  const before = await runAll(project, packs);

  await use(project, ...flags);

  for (const files of Object.values(before)) expect(files).toContain(".claude/commands/own.md");
  expect(await runAll(project, packs)).toEqual(before);
});

test.for([
  ["its defaults", {}],
  ["tabs, long lines and wrapped prose", { useTabs: true, printWidth: 140, proseWrap: "always", semi: false }],
  ["four spaces and single quotes", { tabWidth: 4, singleQuote: true, printWidth: 60 }],
])("Prettier with %s, and markdownlint, still pass", async ([, options]) => {
  const project = await projectWithTools({
    "package.json": '{"name": "app"}',
    ".prettierrc": JSON.stringify(options),
    "README.md": "# App\n",
  });
  await runAll(project, ["prettier --write ."]);

  await use(project, "--mcp");

  await runAll(project, ["prettier --check .", "markdownlint-cli2 '**/*.md'"]);
});

test.for([
  ["with", { vcs: { enabled: true, clientKind: "git", useIgnoreFile: true } }],
  ["without", { formatter: { enabled: true } }],
])("Biome %s git's ignore files still passes", async ([, settings]) => {
  const project = await projectWithTools({
    "package.json": '{\n"name": "app"}',
    "biome.json": JSON.stringify(settings),
    ".gitignore": "dist\n",
  });
  await runAll(project, ["biome check --write ."]);

  await use(project, "--mcp");

  await runAll(project, ["biome ci --error-on-warnings ."]);
});

test.for(["", 'include = ["src/**/*", "Cargo.toml", "README.md", "*.md"]'])(
  "Cargo packs the same files as before, with %j",
  async (include) => {
    const project = await projectWithTools({
      "Cargo.toml": `[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n${include}\n`,
      "src/lib.rs": "",
    });
    addToolchain(project.sandbox, "cargo", "rustc");
    const commands = ["cargo package --list --offline"];
    const before = await runAll(project, commands);

    await use(project, "--mcp");

    expect(await runAll(project, commands)).toEqual(before);
  },
);

test.for([
  ["setuptools.build_meta", [], {}],
  ["setuptools.build_meta", [], { "MANIFEST.in": "graft .\n" }],
  // Hatchling always packs the ignore files that it has read.
  ["hatchling.build", ["app-1.0/.hgignore"], {}],
])("an sdist made by %s holds none of the state or the clients' files", async ([backend, added, files]) => {
  const project = await projectWithTools({
    "pyproject.toml": `[build-system]\nrequires = []\nbuild-backend = "${backend}"\n[project]\nname = "app"\nversion = "1.0"\n`,
    "app/__init__.py": "",
    ...files,
  });
  addToolchain(project.sandbox, "python3");
  const build = listed(`python3 -c 'import ${backend} as backend; backend.build_sdist("..")'`, "../app-1.0.tar.gz");
  // `graft .` takes git's own folder too, where the hooks are new.
  const isHook = (path) => path.includes("/.git/hooks/");
  const packed = async () =>
    (await runAll(project, [build]))[build]
      .trim()
      .split("\n")
      .filter((path) => !isHook(path))
      .sort();
  const before = await packed();

  await use(project, "--mcp", ...("MANIFEST.in" in files ? ["--edit-shared"] : []));

  expect(await packed()).toEqual([...before, ...added].sort());
});
