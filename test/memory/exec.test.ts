import { readdirSync, readFileSync, symlinkSync, utimesSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { storeOutput } from "../../src/memory/outputs.ts";
import { gist } from "../../src/system/gist.ts";
import { createProject } from "../support/sandbox.ts";
import { SECRET, stateOf } from "./support.ts";

test("it keeps the exit code, passes stdin and arguments on, and pages the rest", async () => {
  const project = await createProject();
  const { code, stdout } = await project.run(
    "exec",
    "--",
    "sh",
    "-c",
    "seq 30000; echo 'fatal: no disk'; seq 20; exit 7",
  );
  expect(code).toBe(7);
  expect(stdout).toMatch(/^Exit code 7; 30021 lines.\nfatal: no disk\n.*\n20\nMore/s);
  const [id] = stdout.match(/o-\w+/);
  expect(await project.ok("artifact", "show", id, "--grep", "FATAL|^29999")).toMatch(
    /> 29999: 29999\n> 30001: fatal: no disk$/,
  );
  expect(await project.json("show", id, "--lines", "5-6")).toMatchObject({ text: "5\n6" });
  expect(await project.ok("show", id)).toMatch(/--lines \d+$/);

  expect(await project.ok("exec", "--", "cat", { input: "piped" })).toContain("piped");
  expect(await project.ok("exec", "--", "echo", "--json", "$HOME")).toBe("Exit code 0; 1 line.\n--json $HOME");
  expect(await project.ok("exec", "echo", "--json", "-V", "--", "-x")).toMatch(/\n--json -V -- -x$/);
  expect(await project.ok("exec", "echo a | tr a b")).toMatch(/\nb$/);
  expect((await project.run("exec", "--", "no-such-program")).code).toBe(127);
});

test("a command that is ended by a signal still gets its digest", async () => {
  const project = await createProject();
  const running = project.run("exec", "--", "sh", "-c", "echo begun; touch ready; sleep 60");
  await expect.poll(() => project.exists("ready"), { timeout: 20_000 }).toBe(true);
  running.child.kill();
  expect(await running).toMatchObject({ code: 143, stdout: expect.stringMatching(/interrupted.*begun/s) });
});

test("secrets are redacted wherever the stream is cut", async () => {
  const state = await stateOf(await createProject());
  const key = `-----BEGIN PRIVATE KEY-----\n${`${"MIIEvQ".repeat(10)}\n`.repeat(3)}-----END PRIVATE KEY-----`;
  const output = Buffer.from(`é ${SECRET}\n${key}\nlast ${SECRET}`);
  for (const size of [1, 7, 64]) {
    const store = storeOutput(state);
    for (let at = 0; at < output.length; at += size) store.write(output.subarray(at, at + size));
    expect(readFileSync(store.finish("Done").file, "utf8")).toBe("é [redacted]\n[redacted]\nlast [redacted]");
  }
});

test("stored output is pruned by age and size, but never the newest", async () => {
  const project = await createProject();
  await project.ok("config", "output-keep-mb", "1");
  const state = await stateOf(project);
  const store = (kilobytes) => {
    const output = storeOutput(state);
    output.write(Buffer.alloc(kilobytes * 1024, "line\n"));
    return output.finish("Done");
  };
  const old = store(1);
  const kept = () => readdirSync(dirname(old.file)).sort();
  utimesSync(old.file, 0, 0);
  const two = [store(1), store(1)];
  expect(kept()).toEqual(two.map(({ id }) => `${id}.log`).sort());
  const large = store(1100);
  expect(kept()).toEqual([`${large.id}.log`]);
});

test("a gist keeps to its limit, and names failures with long names", () => {
  const name = (n) =>
    ` FAIL  test/billing/invoices/rounding.test.ts > an invoice with several lines > rounds the tax of case ${n}.`;
  const output = Array.from({ length: 14 }, (_, n) => `${name(n)}\nAssertionError: ${"é".repeat(300)}\n`).join("");
  for (const limit of [10, 100, 400, 850]) expect(gist(output, limit).length).toBeLessThanOrEqual(limit);
  const text = gist(output, 850);
  expect(text).toContain("14 failures, the first 10");
  expect(text.match(/rounds the tax of case \d\./g)).toHaveLength(10);
});

test("a gist of a long success keeps its one warning", () => {
  const routine = "sent to a reader\n".repeat(500);
  expect(gist(`${routine}WARNING: 300 were skipped\n${routine}`)).toMatch(/^WARNING: 300 were skipped\nLast lines:/);
});

test("an artifact is saved from a file or stdin, exactly where it is not prose", async () => {
  const project = await createProject();
  const [path, summary, ...rest] = (
    await project.ok("artifact", "save", { input: "# Findings\n\nThe cache is cold.\n" })
  ).split("\n");
  expect(readFileSync(path, "utf8")).toContain("The cache is cold.");
  expect([summary, rest]).toEqual([expect.stringMatching(/^art-\w+ «Findings», 3 lines$/), []]);
  const bytes = Buffer.from([0x89, 0, 0xff, 13, 10]);
  project.write({ "a shot.png": bytes });
  expect(readFileSync((await project.json("artifact", "save", "a shot.png")).file)).toEqual(bytes);
  expect((await project.run("artifact", "save", { input: " \n" })).code).toBe(2);
  expect((await project.run("artifact", "save", "missing.txt")).code).toBe(1);
});

test("an agent saves by name only the project's own files, and none that is private", async () => {
  const project = await createProject();
  project.write({ "report.md": "Fine", ".env": "A=b", "../outside.md": "Elsewhere" });
  symlinkSync("../outside.md", `${project.dir}/link.md`);
  const save = (file) => project.run("artifact", "save", file, { env: { CLAUDECODE: "1" } });
  expect((await save("report.md")).code).toBe(0);
  for (const file of ["../outside.md", "link.md", ".env", ".git/config"])
    expect(await save(file)).toMatchObject({ code: 1, stderr: expect.stringContaining("cannot save it by name") });
  await project.ok("artifact", "save", "../outside.md");
});

test("colours neither hide a secret nor enlarge the digest", async () => {
  const store = storeOutput(await stateOf(await createProject()));
  // As grep and gcc colour a match.
  store.write(Buffer.from(`\x1b[01;31m\x1b[K${SECRET.slice(0, 4)}\x1b[m\x1b[K${SECRET.slice(4)}\n`));
  for (let n = 0; n < 300; n++) store.write(Buffer.from(`${"\x1b[31m".repeat(99)}error ${n} ${"x ".repeat(90)}\n`));
  const { file, digest } = store.finish("Done");
  const stored = readFileSync(file, "utf8");
  expect(stored).toMatch(/^\[redacted\]\n/);
  expect(digest.length / stored.length).toBeLessThan(0.0185);
});
