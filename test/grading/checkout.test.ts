import { execSync } from "node:child_process";
import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ThrowawayRepository } from "../../src/grading/checkout/repository.ts";
import { checkoutsAround } from "../../src/project/repository.ts";
import { createProject } from "../support/sandbox.ts";

const FILES = { "a/test.txt": "right\n", "b/test.txt": "other\n", "c/still.txt": "", ".gitignore": "*.log\n" };
const LISTING = "find . -path ./.git/objects -prune -o -exec ls -ld {} + | awk '{print $1, $NF}' | sort";

async function checkouts() {
  const project = await createProject({ files: FILES, init: false });
  const sh = (script, cwd) => execSync(script, { cwd, env: project.sandbox.env, encoding: "utf8" });
  const [source] = checkoutsAround(project.dir);
  const repositories = {};
  const show = async (name) => {
    const folder = join(project.sandbox.root, name);
    const [tree, head] = sh("git rev-parse HEAD^{tree} HEAD", project.dir).split("\n");
    repositories[name] ??= new ThrowawayRepository(source, folder, `${folder}.index`);
    const repository = repositories[name];
    repository.clear({ onlyAdded: true });
    await repository.show(tree, head);
    repository.commit(tree, head);
    return folder;
  };
  const contents = (folder) => sh(`${LISTING}; cat */*.txt .git/config; git ls-files -v; git status -s`, folder);
  return { project, sh, show, contents };
}

test("a checkout that is used again equals a new one, whatever was done in it", async () => {
  const { sh, show, contents } = await checkouts();
  const fresh = contents(await show("fresh"));
  const folder = await show("used");
  const untouched = lstatSync(join(folder, "c/still.txt")).ctimeMs;
  for (const script of [
    "cp -p a/test.txt ../was && echo wrong > a/test.txt && touch -r ../was a/test.txt",
    "git update-index --skip-worktree a/test.txt && echo wrong > a/test.txt",
    "mv a x && mv b a && mv x b",
    "echo x > a/ignored.log && mkdir empty && git init -q a && chmod 700 b",
    "mkdir -p .git/info .git/hooks && echo '* eol=crlf' > .git/info/attributes && git config a.b c && rm a/test.txt",
    "mv a ../moved && ln -s ../moved a && chmod +x b/test.txt",
  ]) {
    sh(script, folder);
    expect(contents(await show("used")), script).toBe(fresh);
  }
  expect(lstatSync(join(folder, "c/still.txt")).ctimeMs).toBe(untouched);
  expect(sh("git fsck --no-dangling && git log --format=%s -1", folder)).toBe("The code under evaluation\n");

  sh("GIT_INDEX_FILE=$PWD.index git update-index --skip-worktree a/test.txt && echo wrong > a/test.txt", folder);
  expect(contents(await show("used"))).toBe(fresh);
});

test("files are written again when their attributes change", async () => {
  const { project, sh, show } = await checkouts();
  await show("used");
  sh("echo '*.txt eol=crlf' > .gitattributes && git add .gitattributes && git commit -qm Attributes", project.dir);
  expect(readFileSync(join(await show("used"), "a/test.txt"), "utf8")).toBe("right\r\n");
});

test("an install finds git's usual hooks folder, and never one of the person's", async () => {
  const { project, sh, show } = await checkouts();
  // Hook managers refuse to install where the setting has a value.
  expect(sh("git config core.hooksPath || echo unset", await show("usual"))).toBe("unset\n");

  await project.git("config", "core.hooksPath", join(project.sandbox.root, "own hooks"));
  const folder = await show("other");

  expect(sh("git rev-parse --git-path hooks", folder).trim()).toBe(join(folder, ".git", "hooks"));
});
