// Chooses among the named scripts of a package.json, deno.json or composer.json.
import { escapeRegExp } from "../../system/text.ts";
import { type Table, tableAt } from "./detector.ts";

/** Each list gives one script at most: the first that only reads. */
const LINT_NAMES = [
  ["lint", "lint:check", "lint:ci", "check:lint", "eslint"],
  ["typecheck", "type-check", "check-types", "check:types", "types:check", "lint:types", "test:types", "tsc", "types"],
  ["phpstan", "psalm", "analyse", "analyze"],
];
/** A script with one of these names may build the project, or its declarations, unless it says `--noEmit`. */
const AMBIGUOUS_NAMES = ["tsc", "types"];
const TEST_NAMES = ["test", "test:ci", "test:run", "test:unit"];

const WATCHES =
  /\s--watch(?:All)?(?![\w-]|[= ]false)|\b(?:tsc|mocha|ava|vitest)\b.*\s-w\b|\bnodemon\b|\bvitest watch\b/;
const FIXES = /\s--(?:fix|write|apply|apply-unsafe)(?![\w-]|[= ]false)|\bprettier\b.*\s-w\b|\bphpcbf\b|\blint-staged\b/;
/** These change files unless they are told not to. */
const FIXES_BY_DEFAULT =
  /\b(?:vue-cli-service lint|deno fmt|dprint fmt|php-cs-fixer fix|pint|rector)\b(?!.*--(?:no-fix|check|dry-run|test))/;
/** A step that runs other scripts by name. */
const RUNS_SCRIPTS = /^@|\b(?:p?npm|yarn|bun|deno task|composer|node --run|run-[sp]|npm-run-all2?|concurrently|nr)\b/;

export class Scripts {
  private readonly steps = new Map<string, string[]>();

  constructor(table: Table) {
    for (const [name, value] of Object.entries(table)) {
      // Composer's scripts may be lists, and Deno's may be objects.
      const lines = [tableAt(value).command ?? value].flat().filter((line) => typeof line === "string");
      const steps = lines.flatMap((line) => line.split(/&&|\|\||;/)).map((step) => step.trim());
      if (steps.some(Boolean)) this.steps.set(name, steps.filter(Boolean));
    }
  }

  has(name: string): boolean {
    return this.steps.has(name);
  }

  /** The script that runs the tests once. */
  findTest(): string | undefined {
    // `npm init` writes a test script that only fails.
    const isUnfit = (step: string): boolean => WATCHES.test(step) || step.includes("no test specified");
    return TEST_NAMES.find((name) => this.has(name) && !this.listSteps(name).some(isUnfit));
  }

  /** The lint and type-check scripts that only read, apart from those whose work another check does already. */
  findLinters(): string[] {
    const test = this.findTest();
    const isFit = (name: string): boolean =>
      this.has(name) &&
      (!AMBIGUOUS_NAMES.includes(name) || this.listSteps(name).every((step) => step.includes("--noEmit"))) &&
      !(test && this.follow(name).has(test)) &&
      !this.listSteps(name).some((step) => [WATCHES, FIXES, FIXES_BY_DEFAULT].some((pattern) => pattern.test(step)));
    const chosen = new Set(LINT_NAMES.flatMap((names) => names.find(isFit) ?? []));
    for (const name of chosen) {
      const others = [...chosen, ...(test ? [test] : [])].filter((other) => other !== name);
      if (others.some((other) => this.doesAllOf(other, name))) chosen.delete(name);
    }
    return [...chosen];
  }

  private doesAllOf(name: string, other: string): boolean {
    const steps = this.listSteps(name);
    return this.follow(name).has(other) || (this.steps.get(other) ?? []).every((step) => steps.includes(step));
  }

  private listSteps(name: string): string[] {
    return [...this.follow(name)].flatMap((reached) => this.steps.get(reached) ?? []);
  }

  /** The script and all that it runs, with their `pre` and `post` scripts. */
  private follow(name: string): Set<string> {
    const reached = new Set([name]);
    for (const current of reached) {
      const callers = (this.steps.get(current) ?? []).filter((step) => RUNS_SCRIPTS.test(step));
      const words = callers.flatMap((step) => step.split(/[\s"']+/));
      for (const word of [`pre${current}`, `post${current}`, ...words]) {
        // npm-run-all and concurrently take patterns such as `lint:*`.
        const parts = word.replace(/^@|^(?:p?npm|yarn|bun):/, "").split(/\*+/);
        const pattern = new RegExp(`^${parts.map(escapeRegExp).join(".*")}$`);
        for (const other of this.steps.keys()) {
          if (parts[0] && pattern.test(other)) reached.add(other);
        }
      }
    }
    return reached;
  }
}
