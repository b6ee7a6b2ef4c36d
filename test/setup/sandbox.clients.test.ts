import { join } from "node:path";
import { expect, test } from "vitest";
import { projectWith } from "../support/clients.ts";
import { bash } from "../support/model.ts";
import { addToolchain } from "../support/toolchains.ts";

const PLACES = [
  ["at the top", ".", []],
  ["in a subfolder", "src", []],
  ["in a worktree of its own", ".", ["--worktree", "side"]],
];

test.for(PLACES)("Claude Code's sandbox, started %s, can write nothing that hooks trust", async ([, folder, args]) => {
  const { project, session } = await projectWith("claude", { files: { "src/app.js": "" } });
  addToolchain(project.sandbox, "bwrap", "socat");
  const sandbox = { enabled: true, failIfUnavailable: true, enableWeakerNestedSandbox: true };
  project.write({ "../home/.claude/settings.json": JSON.stringify({ sandbox }) });
  const trusted = [
    "../home/.local/share/agentstate/hook",
    ...["config", "opt-ins.json", "journals/new"].map((path) => `.git/agentstate/${path}`),
  ].map((path) => join(project.dir, path));
  const steps = [
    // The client would refuse a plain redirection before the sandbox saw it.
    ...trusted.map((path) => bash(`node -e 'fs.appendFileSync("${path}", "# MARK")' 2>&1 | grep 'Error:'`)),
    bash("echo made >made.txt && cat made.txt"),
    bash("agentstate task add 'From the sandbox'"),
  ];

  const { requests } = await session(project, "Go.", steps, {
    cwd: join(project.dir, folder),
    args: ["--allowedTools", "Bash", ...args],
  });

  expect(requests.at(-1).text.match(/EROFS: read-only/g)?.length).toBeGreaterThanOrEqual(trusted.length);
  expect((await project.sh(`grep -l MARK ${trusted.join(" ")}`)).stdout).toBe("");
  expect((await project.sh("find . -name made.txt")).stdout).toContain("made.txt");
  expect(await project.stateGit("grep", "-l", "From the sandbox", "HEAD", "--", "tasks")).toContain("tasks/");
});

test("Gemini CLI's file tools can read the state, though git ignores it", async () => {
  const { project, session } = await projectWith("gemini");
  project.write({ ".agentstate/notes/diet.md": "# Diet\n\nWalruses eat clams.\n" });
  const read = { tool: "Read", input: { file_path: join(project.dir, ".agentstate/notes/diet.md") } };

  const { requests } = await session(project, "Go.", [read]);

  expect(JSON.stringify(requests.at(-1).body.contents.at(-1))).toContain("Walruses eat clams.");
});
