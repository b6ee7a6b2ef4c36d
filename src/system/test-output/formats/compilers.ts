import type { Format } from "../findings.ts";

export const typeScript: Format = {
  tool: "tsc",
  kind: "linter",
  start: (notes) => ({
    rules: [
      [
        /^(?:(\S.*?)(?:\((\d+,\d+)\):|:(\d+:\d+) -) )?error (TS(\d+): .*)/,
        ([file, plain, pretty, name = "", code]) => {
          notes.add({
            status: "error",
            name,
            file: file || undefined,
            position: plain?.replace(",", ":") || pretty,
            details: [],
          });
          const isAboutSyntaxOrOptions = /^(?:1\d{3}|[56]0\d\d|18\d{3})$/.test(code ?? "") || !file;
          if (isAboutSyntaxOrOptions) notes.stop("tsc checks no types after an error in syntax or options.");
        },
      ],
    ],
  }),
};

/** gcc, clang, javac and the linker. */
export const compiler: Format = {
  tool: "the compiler",
  kind: "compiler",
  start: (notes) => ({
    rules: [
      [
        /^([^\s:]+):(\d+(?::\d+)?): (?:fatal )?error: (.*)/,
        ([file, position, name = ""]) => notes.add({ status: "error", name, file, position, details: [] }),
      ],
      [
        /^(?:\S*ld: )?([^\s:]+):(?:\d+:)?(?:\(\.text\S*\):)? (undefined reference .*)/,
        ([file, name = ""]) => notes.add({ status: "error", name, file, details: [] }),
      ],
      [
        /^\[ERROR\] (\S+):\[(\d+),\d+\] (.*)/,
        ([file, position, name = ""]) => notes.mention({ status: "error", name, file, position }),
      ],
    ],
  }),
};

/** A missed threshold fails a run whose failed tests may all be known. */
export const coverage: Format = {
  tool: "coverage",
  kind: "linter",
  start: (notes) => ({
    rules: [
      [
        /^(?:ERROR: Coverage for |Jest: .*(?:coverage|threshold)|FAIL Required test coverage|Coverage failure: )/,
        (_, line) => notes.add({ status: "error", name: line.replace(/ ?\(?[\d.]+%\)?/g, ""), details: [line] }),
      ],
    ],
  }),
};
