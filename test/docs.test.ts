// The two references are generated here. After changing a command or a setting: npm test -- test/docs --update
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { buildProgram } from "../src/cli/program.ts";
import { ALL_SETTINGS } from "../src/records/settings/catalog.ts";
import { createProject, repoRoot } from "./support/sandbox.ts";

const read = (path) => readFileSync(join(repoRoot, path), "utf8");
const cell = (text) => text.replaceAll("|", "\\|");

function commandRows(command, prefix) {
  const help = command.createHelp();
  const name = `${prefix}${command.name()}`;
  const usage = [
    name,
    ...command.registeredArguments.map(
      (word) => `${word.required ? "<" : "["}${word.name()}${word.variadic ? "..." : ""}${word.required ? ">" : "]"}`,
    ),
  ];
  return [
    `| **\`${usage.join(" ")}\`** | ${cell(command.description())} |`,
    ...command.options
      .filter(({ hidden }) => !hidden)
      .map((option) => `| &emsp;\`${cell(option.flags)}\` | ${cell(help.optionDescription(option))} |`),
    ...command.commands.flatMap((inner) => commandRows(inner, `${name} `)),
  ];
}

test("the command reference is current", async () => {
  const program = await buildProgram();
  const commands = program.commands.filter((command) => !command.name().startsWith("__"));
  const groups = [...new Set(commands.map((command) => command.helpGroup()))].map((heading) => {
    const rows = commands
      .filter((command) => command.helpGroup() === heading)
      .flatMap((command) => commandRows(command, ""));
    return `## ${heading.slice(0, -1)}\n\n| Command | What it does |\n|---|---|\n${rows.join("\n")}\n`;
  });
  const everywhere = program.options.map(({ flags, description }) => `- \`${flags}\`: ${description}`).join("\n");
  const page = `# Commands\n\nGenerated from \`--help\`. Every command takes:\n\n${everywhere}\n\n${groups.join("\n")}`;
  await expect(page).toMatchFileSnapshot("../docs/commands.md");
});

test("the settings reference is current", async () => {
  const table = (optIn) =>
    [
      "| Setting | Default | Meaning |\n|---|---|---|",
      ...ALL_SETTINGS.filter((setting) => Boolean(setting.optIn) === optIn).map(
        ({ key, fallback, about }) =>
          `| \`${key}\` | ${fallback === undefined || fallback === "" ? "none" : `\`${JSON.stringify(fallback)}\``} | ${cell(about)} |`,
      ),
    ].join("\n");
  await expect(`# Settings

Generated from the code. \`agentstate config\` shows them, and \`agentstate config KEY VALUE\` sets one.

## In .agentstate/config.yaml

${table(false)}

## Opt-ins

These stay on this machine, and only you can set them, from your own terminal.

${table(true)}
`).toMatchFileSnapshot("../docs/settings.md");
});

test("the README's commands work as written", async () => {
  const project = await createProject({ init: false, files: { "package.json": '{"scripts":{"test":"true"}}' } });
  const commands = read("README.md")
    .match(/^agentstate [a-z]+(?: ["a-z-].*)?$/gm)
    .filter((line) => !line.includes(" lets "));
  expect(commands).toHaveLength(4);

  expect(await project.sh(`set -e\n${commands.join("\n")}`)).toMatchObject({ code: 0 });

  expect(await project.json("task", "list")).toMatchObject([{ title: "Reject expired tokens" }]);
});

test("every link and npm script that the manual names exists", () => {
  const { scripts } = JSON.parse(read("package.json"));
  for (const page of [
    "README.md",
    ...readdirSync(join(repoRoot, "docs"))
      .filter((name) => name.endsWith(".md"))
      .map((name) => `docs/${name}`),
  ]) {
    for (const [, target] of read(page).matchAll(/\]\(([\w./-]+)[)#]/g))
      expect(existsSync(join(repoRoot, dirname(page), target)), `${page}: ${target}`).toBe(true);
    for (const [, script] of read(page).matchAll(/npm run ((?:bench|test:|soak|measure|check:|demo)[\w:]*)/g))
      expect(scripts, page).toHaveProperty([script]);
  }
});
