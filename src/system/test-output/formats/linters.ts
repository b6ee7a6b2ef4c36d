import type { Format } from "../findings.ts";

export const eslint: Format = {
  tool: "ESLint",
  kind: "linter",
  start(notes) {
    let file: string | undefined;
    return {
      rules: [
        [
          /^ +(\d+:\d+) +(error|warning) +(.+)/,
          ([position, severity, text = ""]) => {
            const previous = notes.recentLines().at(-1) ?? "";
            if (/^\S/.test(previous)) file = previous;
            if (severity === "error")
              notes.add({ status: "error", name: text.replace(/ +/g, " "), file, position, details: [] });
          },
        ],
        [/^✖ \d+ problems? \((\d+) errors?/, ([count]) => notes.addErrorTotal(Number(count))],
        [/^ESLint found too many warnings/, () => notes.stop("ESLint failed on its number of warnings.")],
      ],
    };
  },
};

export const biome: Format = {
  tool: "Biome",
  kind: "linter",
  start(notes) {
    let hasChecked = false;
    return {
      rules: [
        [
          /^(\S+?)(?::(\d+:\d+))? ((?:lint|assist|suppressions)\/\S+|format|parse|organizeImports) .*━$/,
          ([file, position, rule]) =>
            // The mark before the message tells an error from a warning.
            notes.follow((line) => {
              const message = line.match(/^ +[×✖] (.*)/)?.[1];
              if (message) notes.add({ status: "error", name: `${rule}: ${message}`, file, position, details: [] });
              return false;
            }),
        ],
        [
          /^Checked \d+ files? in /,
          () => {
            hasChecked = true;
          },
        ],
        [
          /^Found (\d+) errors?\.$/,
          ([count]) => {
            if (!hasChecked) return false;
            hasChecked = false;
            return notes.addErrorTotal(Number(count));
          },
        ],
        [/^Diagnostics not shown: \d+/, () => notes.stop("Biome did not show all its diagnostics.")],
      ],
    };
  },
};

export const prettier: Format = {
  tool: "Prettier",
  kind: "linter",
  start: (notes) => ({
    rules: [
      [
        /^\[warn\] Code style issues found in (?:(\d+) files|the above file(\(s\))?)/,
        ([count, uncounted]) => {
          if (!uncounted) notes.addErrorTotal(Number(count || 1));
        },
      ],
      [
        /^Checking formatting\.\.\.$/,
        () =>
          notes.follow((line) => {
            const [, file] = line.match(/^\[warn\] (?!Code style issues)(.+)/) ?? [];
            if (file) notes.add({ status: "error", name: "It is not formatted", file, details: [] });
            if (line.startsWith("[error] ")) notes.stop("Prettier could not read every file.");
            return file !== undefined || line.startsWith("[error]");
          }),
      ],
    ],
  }),
};

/** Ruff's short form is also flake8's. */
export const ruff: Format = {
  tool: "Ruff",
  kind: "linter",
  start(notes) {
    let hasErrors = false;
    function addError(text: string, file?: string, position?: string): void {
      hasErrors = true;
      const name = text.replace(" [*]", "").replace(/ (?:from|on) line \d+/, "");
      notes.add({ status: "error", name, file, position, details: [] });
    }
    return {
      rules: [
        [
          /^([^\s:]+\.(?:pyi?|ipynb)):(\d+:\d+): ((?:[A-Z]+\d+|SyntaxError:|[a-z-]+:) .+)/,
          ([file, position, text = ""]) => !/^(?:error|note|warning): /.test(text) && addError(text, file, position),
        ],
        [
          /^ *--> (.+\.pyi?):(\d+:\d+)$/,
          ([file, position]) => addError(notes.recentLines().at(-1) ?? "", file, position),
        ],
        [/^Found (\d+) errors?\.$/, ([count]) => hasErrors && notes.addErrorTotal(Number(count))],
        [
          /^[Ww]ould reformat:? (.+)/,
          ([file]) => notes.add({ status: "error", name: "It is not formatted", file, details: [] }),
        ],
        [/^\d+ files? would be reformatted/, (_, line) => notes.addErrorTotal(Number.parseInt(line, 10))],
      ],
    };
  },
};

export const mypy: Format = {
  tool: "mypy",
  kind: "linter",
  start: (notes) => ({
    rules: [
      [
        /^([^\s:]+\.pyi?):(\d+(?::\d+)?): error: (.*)/,
        ([file, position, text = ""]) =>
          notes.add({ status: "error", name: text.replace(/ on line \d+/, ""), file, position, details: [] }),
      ],
      [
        /^Found (\d+) errors? in \d+ files? \((checked|errors prevented)/,
        ([count, ending]) => {
          notes.addErrorTotal(Number(count));
          if (ending !== "checked") notes.stop("Errors kept mypy from checking further.");
        },
      ],
    ],
  }),
};
