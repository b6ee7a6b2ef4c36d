import { expect, test } from "vitest";
import { expectExit, standIn } from "./support.ts";

test("seats work at once in their own worktrees, and a conflict goes back to its worker", async () => {
  const project = await standIn(
    `touch $OUT/$T; await a; await b; git branch --show-current >> $OUT/branches
     case $T$N in a1) echo a > list;; b1) echo b > list; until git -C $APP cat-file -e main:a.txt; do sleep 0.1; done;;
     b2) cp list $OUT/conflict;; b3) printf 'a\\nb\\n' > list;; esac; build`,
    { a: {}, b: {}, c: { after: ["a", "b"], check: "grep -q a list && grep -q b list && test -f c.txt" } },
    { files: { list: "none\n", mine: "old\n" } },
  );
  project.write({ mine: "new\n" });

  expectExit(await project.start("--seats", "2"), 0);

  expect(new Set(project.output("branches").split("\n"))).toEqual(
    new Set(["agentstate/worker-1", "agentstate/worker-2", ""]),
  );
  expect(project.output("prompt-b-2")).toContain("Resolve the conflict markers in list");
  expect(project.output("conflict")).toBe("<<<<<<< landed\na\n=======\nb\n>>>>>>> yours\n");
  expect(await project.subjects()).toEqual(["Make a", "Make b", "Make c"]);
  expect(project.read("list")).toBe("a\nb\n");
  expect(await project.git("status", "--porcelain")).toBe(" M mine");
  expect(await project.git("branch", "--format=%(refname:short)")).toBe("main");
  expect((await project.git("worktree", "list")).split("\n")).toHaveLength(1);
});
