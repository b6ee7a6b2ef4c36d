import { expect, test } from "vitest";
import { createProject, inFolder } from "../support/sandbox.ts";
import { everythingIn, fireHook } from "./support.ts";

const Dockerfile = "FROM scratch\nCOPY . .\n";

test("a project with a Dockerfile gets a .dockerignore, which git sees once the person writes in it", async () => {
  const project = await createProject({ files: { Dockerfile } });
  const rules = project.read(".dockerignore");
  expect(rules.split("\n")).toEqual(
    expect.arrayContaining([".agentstate", ".git/agentstate", ".git/agentstate-store", ".claude/settings.local.json"]),
  );
  expect(await project.git("status", "--porcelain")).toBe("");

  project.write({ ".dockerignore": "node_modules\n" });
  await fireHook(project, "Stop");

  expect(await project.git("status", "--porcelain")).toBe("?? .dockerignore");
  expect(project.read(".dockerignore")).toContain("\n.agentstate\n");
  await project.ok("uninstall");
  expect(project.read(".dockerignore")).toBe("node_modules\n");
});

test.for([
  ["node_modules\r\n.git/\r\n", [expect.stringContaining("To keep .agentstate out of Docker images")]],
  ["**/.git\n/.agentstate/\n", []],
  ["*\n!src\n", []],
])(
  "a tracked .dockerignore of %j is never changed unasked, and named if it lets the state in",
  async ([rules, warnings]) => {
    const project = await createProject({ files: { Dockerfile, ".dockerignore": rules }, init: false });

    expect((await project.json("init")).warnings).toEqual(warnings);
    expect(await project.git("status", "--porcelain")).toBe("");
  },
);

test("JSON files follow the project's layout, and go without a trace", async () => {
  const project = await createProject({ files: { "package.json": '{\r\n\t"name": "app"\r\n}\r\n' }, init: false });
  const before = everythingIn(project);

  await project.ok("init", "--mcp");

  expect(project.read(".mcp.json")).toContain('\r\n\t\t\t"args": ["mcp"]\r\n');
  expect((await project.json("init")).changes).toEqual([]);
  await project.ok("uninstall");
  expect(everythingIn(project)).toEqual(before);
});

test("the settings that hide the state from tools are not part of its history, and come back with the folder", async () => {
  const project = await createProject({ init: ["--agent", "none"] });
  await project.sh("git clean -ffdxq; agentstate task add Anything");

  expect(project.read(".agentstate/.npmignore")).toBe("*\n");
  expect(await project.stateGit("ls-files", ".*", "biome.json")).toBe("");
});

test("a .dockerignore that an agent writes in a worktree is not hidden by the one in the main checkout", async () => {
  const project = await createProject({ files: { Dockerfile } });
  await project.git("worktree", "add", "-q", "../side");
  const side = inFolder(project.sandbox, `${project.sandbox.root}/side`);

  side.write({ ".dockerignore": "node_modules\n" });
  await fireHook(side, "Stop");

  expect(await side.git("status", "--porcelain")).toBe("?? .dockerignore");
});

test.for([
  [{ "docker/Dockerfile": Dockerfile }, true],
  [{ "deploy/api/prod.Dockerfile": 'FROM scratch\ncopy --chown=1:1 ["./", "/app"]\n' }, true],
  [{ ".devcontainer/Dockerfile": "FROM scratch\nCOPY .bashrc /\nCOPY --from=base . .\n" }, false],
])("a Dockerfile below the top gets a .dockerignore if it copies the whole context: %j", async ([files, isNeeded]) => {
  expect((await createProject({ files })).exists(".dockerignore")).toBe(isNeeded);
});

test.for([
  ["docker/Dockerfile.dockerignore", { "docker/Dockerfile": Dockerfile, "docker/Dockerfile.dockerignore": ".git\n" }],
  [".gitignore", { Dockerfile, "package.json": '{ "version": "1.0.0" }', ".gitignore": "dist\n" }],
  ["MANIFEST.in", { "MANIFEST.in": "global-include *.txt *.md\n" }],
  ["package.json", { "package.json": '{ "files": ["**/*.md"] }', "pnpm-lock.yaml": "" }],
])("a tracked %s that lets agentstate's files in is changed only with consent", async ([path, files]) => {
  const project = await createProject({ files, init: false });

  expect((await project.json("init")).warnings).toEqual([expect.stringContaining(`${path} was left alone`)]);
  expect(await project.git("status", "--porcelain")).toBe("");
  await project.ok("init", "--edit-shared");
  expect(await project.git("diff", "--name-only")).toBe(path);
  await project.ok("uninstall");
  expect(await project.git("status", "--porcelain")).toBe("");
});

test("a project that becomes a Cargo package gets the stub that hides the state from it", async () => {
  const project = await createProject();
  expect(project.exists(".agentstate/Cargo.toml")).toBe(false);

  project.write({ "Cargo.toml": "[package]\n" });
  await fireHook(project, "Stop");

  expect(project.exists(".agentstate/Cargo.toml")).toBe(true);
  expect(await project.stateGit("status", "--porcelain")).toBe("");
  expect(await project.stateGit("ls-files", "Cargo.toml")).toBe("");
});

test("the state of a pnpm project has no README, which pnpm 10 would pack", async () => {
  const project = await createProject({ files: { "pnpm-lock.yaml": "" } });

  expect(project.exists(".agentstate/README.md")).toBe(false);
  expect(project.read(".agentstate/GUIDE.md")).toContain("# The state of this project's work");
});
