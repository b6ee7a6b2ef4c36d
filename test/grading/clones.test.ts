import { expect, test } from "vitest";
import { doTask, evaluate } from "../support/evaluator.ts";
import { createProject, createSandbox, inFolder } from "../support/sandbox.ts";
import { useWorkbench } from "../support/workbench.ts";

test("the repository's filters run where their keys and scripts are, and what they decrypt is not left behind", async () => {
  const project = await createProject({ name: "100% odd 'name'" });
  project.write({
    ".git/key": "n-za-m",
    ".git/crypt.sh": 'tr a-z "$(cat "$(git rev-parse --git-dir)/key")"',
    ".git/info/attributes": "secret.txt filter=crypt\n",
  });
  for (const way of ["clean", "smudge"]) await project.git("config", `filter.crypt.${way}`, 'sh ".git/crypt.sh" %f');
  const { evaluation, tree } = await useWorkbench(project);
  const code = await tree({ "secret.txt": "hello\n" });
  expect(await project.git("show", "HEAD:secret.txt")).toBe("uryyb");

  await evaluation(async ({ output }) => {
    expect(await output(code, "cat secret.txt; touch secret.txt; git status --short")).toBe("hello");
  });
  await evaluation(({ bench }) => bench.show(code));
  expect((await project.sh("grep -rl hello $TMPDIR")).code).toBe(1);

  await project.git("config", "--remove-section", "filter.crypt");
  await evaluation(async ({ output }) => expect(await output(code, "cat secret.txt")).toBe("uryyb"));
});

test("files are written again when the repository's line endings change", async () => {
  const project = await createProject({ files: { "a.txt": "one\n" } });
  const { evaluation, tree } = await useWorkbench(project);
  const code = await tree();
  await evaluation(async ({ output }) => expect(await output(code, "wc -c < a.txt")).toBe("4"));
  await project.git("config", "core.autocrlf", "true");
  await evaluation(async ({ output }) => expect(await output(code, "wc -c < a.txt")).toBe("5"));
});

test.each(["blob:none", "tree:0"])("a sparse clone made with --filter=%s is graded whole", async (filter) => {
  const sandbox = createSandbox();
  const origin = await createProject({
    sandbox,
    files: { "app/a.txt": "one\n", "lib/deep/b.txt": "far\n" },
    init: false,
  });
  await origin.git("tag", "-a", "-m", "One", "v1");
  await origin.git("config", "uploadpack.allowFilter", "true");
  await origin.git("clone", "-q", "--sparse", `--filter=${filter}`, `file://${origin.dir}`, "../partial");
  const clone = inFolder(sandbox, `${sandbox.root}/partial`);
  await clone.git("sparse-checkout", "set", "--sparse-index", "app");
  await clone.ok("init");
  const check =
    "grep two app/a.txt && grep far lib/deep/b.txt && git describe | grep ^v1- && git rev-parse origin/main";
  await doTask(clone, { "app/a.txt": "two\n" }, "--check", check);
  expect(await evaluate(clone)).toMatchObject({ exit: 0 });
  expect(clone.exists("lib")).toBe(false);
});
