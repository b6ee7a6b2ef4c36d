import { expect, test } from "vitest";
import { detectCommands } from "../../src/project/commands.ts";
import { createSandbox, writeFiles } from "../support/sandbox.ts";

const manifest = (rest = {}) => JSON.stringify({ scripts: { test: "vitest" }, dependencies: { a: "1" }, ...rest });
const VENV = "python3 -m venv .venv";

test.each([
  [{ "package.json": manifest(), "package-lock.json": "" }, ["npm ci"], ["npm test"]],
  [{ "package.json": `\ufeff${manifest()}` }, ["npm install --no-package-lock"], ["npm test"]],
  [{ "package.json": manifest(), "pnpm-lock.yaml": "" }, ["pnpm install"], ["pnpm test"]],
  [{ "package.json": manifest({ packageManager: "yarn@4.0.0" }) }, ["yarn install"], ["yarn test"]],
  [{ "package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}' }, [], []],
  [{ "package.json": "{ broken" }, [], []],
  [{ "pyproject.toml": "[tool.pytest]", "uv.lock": "" }, ["uv sync"], ["uv run python -m pytest"]],
  [
    { "requirements.txt": "flask\npytest" },
    [VENV, ".venv/bin/python -m pip install -r requirements.txt pytest"],
    [".venv/bin/python -m pytest"],
  ],
  [{ "setup.cfg": "", "tests/test_a.py": "" }, [], ["python3 -m unittest discover -s tests"]],
  [{ "Cargo.toml": "", "go.mod": "" }, [], ["cargo test", "go test ./..."]],
  [{ Makefile: "test := 1\ncheck: all\n\ttrue\ninstall:\n\tcp a /usr/bin\n" }, [], ["make check"]],
  [{ "README.md": "" }, [], []],
])("%j is installed with %j and tested with %j", (files, install, tests) => {
  const tmp = createSandbox().env.TMPDIR;
  writeFiles(tmp, files);
  expect(detectCommands(tmp)).toMatchObject({ install, test: tests });
});
