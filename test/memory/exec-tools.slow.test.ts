// `exec` on the failing output of real test runners and compilers.
import { statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, createProject, repoRoot } from "../support/sandbox.ts";

const times = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join("\n");
const FAILING = [7, 107, 207, 307, 407, 507];
const fails = (n) => FAILING.includes(n);

const python = {
  "test_cart.py": `import unittest\nclass Cart(unittest.TestCase):\n${times(800, (n) => `  def test_error_case_${n}_(self): self.assertEqual(${n}, ${fails(n) ? -1 : n})`)}\n`,
};
const cargo = (code) => ({
  "Cargo.toml": '[package]\nname = "cart"\nversion = "0.1.0"\nedition = "2021"\n',
  "src/lib.rs": code,
});
const testNames = FAILING.map((n) => `error_case_${n}_`);

const TOOLS = {
  vitest: {
    files: {
      "cart.test.js": `import { expect, test } from "vitest";\n${times(600, (n) => `test("error_case_${n}_", () => { console.log("served ${n}"); expect(${n}).toBe(${fails(n) ? -1 : n}); });`)}`,
    },
    command: "node_modules/.bin/vitest run --reporter=verbose --no-cache",
    named: [...testNames, "expected 7 to be -1"],
  },
  unittest: { files: python, command: "python3 -m unittest -v", named: [...testNames, "107 != -1"] },
  tsc: {
    files: { "cart.ts": times(700, (n) => `export const price${n}: number = "free";`) },
    command: "node_modules/.bin/tsc --noEmit cart.ts",
    named: ["700 failures", "TS2322", ...times(10, (n) => `cart.ts:${n + 1}:14`).split("\n")],
  },
  "cargo test": {
    files: cargo(times(2000, (n) => `#[test] fn error_case_${n}_() { assert_eq!(${n}, ${fails(n) ? -1 : n}); }`)),
    command: "cargo test --offline",
    named: [...testNames, "6 failures"],
  },
  "cargo build": {
    files: cargo(times(300, (n) => `pub fn price${n}() -> u8 { "free" }`)),
    command: "cargo build --offline",
    named: ["300 failures", "mismatched types", ...times(10, (n) => `src/lib.rs:${n + 1}:`).split("\n")],
  },
  make: {
    files: {
      Makefile: "all: a.o noisy.o b.o\n%.o: %.c\n\tcc -Wall -c $<\n",
      "a.c": "int a(void) { return missing; }\n",
      "b.c": "int b(void) { return 1 }\n",
      "noisy.c": times(400, (n) => `void f${n}(void) { int error; }`),
    },
    command: "make -k",
    named: ["a.c:1:", "b.c:1:", "undeclared", "a.o]", "b.o]"],
  },
};

test.each(Object.entries(TOOLS))("%s: the digest is under a fiftieth and names the failures", async (name, tool) => {
  const project = await createProject({ files: tool.files });
  symlinkSync(join(repoRoot, "node_modules"), join(project.dir, "node_modules"));
  // The toolchains are this machine's. The command starts no agent client.
  const { PATH, HOME } = process.env;
  const env = { PATH, RUSTUP_HOME: process.env.RUSTUP_HOME ?? `${HOME}/.rustup` };
  const { code, stdout } = await project.sandbox.exec(
    process.execPath,
    [cli, "exec", "--", ...tool.command.split(" ")],
    { cwd: project.dir, env },
  );

  const { size } = statSync(
    join(project.dir, `.agentstate/.local/outputs/${stdout.match(/^Exit.*show (o-\w+)/s)?.[1]}.log`),
  );
  console.log(`${name}: ${size} bytes to ${Buffer.byteLength(stdout)}`);
  expect(code).not.toBe(0);
  expect(size).toBeGreaterThan(50_000);
  expect(Buffer.byteLength(stdout) / size).toBeLessThanOrEqual(0.02);
  for (const text of tool.named) expect(stdout).toContain(text);
});

test("200 MB of output, half of it one line, passes through a heap of 48 MB", async () => {
  const project = await createProject();
  const script = "seq 12000000; head -c 100000000 /dev/zero | tr '\\0' x";
  const { bytes, file } = await project.json("exec", "--", "sh", "-c", script, {
    env: { NODE_OPTIONS: "--max-old-space-size=48" },
  });
  expect(bytes).toBeGreaterThan(190e6);
  expect(statSync(file).size).toBe(bytes);
});
