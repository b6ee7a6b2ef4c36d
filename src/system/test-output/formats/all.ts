import type { Format } from "../findings.ts";
import { cargo, rustc } from "./cargo.ts";
import { compiler, coverage, typeScript } from "./compilers.ts";
import { ctest } from "./ctest.ts";
import { go } from "./go.ts";
import { ava, bun, jasmine, jest, mocha, playwright, vitest } from "./javascript.ts";
import { launchers, make, script } from "./launchers.ts";
import { biome, eslint, mypy, prettier, ruff } from "./linters.ts";
import { pytest, unittest } from "./python.ts";
import { rspec } from "./ruby.ts";
import { nodeSpec, tap } from "./tap.ts";

/** The first rule that matches a line takes it, so looser forms come later. */
export const allFormats = (): Format[] => [
  ...[tap, nodeSpec, vitest, jest, playwright, mocha, ava, bun, jasmine, rspec, pytest, unittest, go, cargo, ctest],
  ...[typeScript, eslint, biome, prettier, ruff, mypy, coverage, rustc, compiler],
  make,
  launchers,
  script,
];
