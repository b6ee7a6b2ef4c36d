import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { State } from "../../records/state.ts";
import { startReporting } from "../results/reporting.ts";
import type { TestResults } from "../results/results.ts";
import type { Rules } from "../rules.ts";
import { Dependencies } from "./dependencies.ts";
import { borrowVenv, checkoutEnvironment, lendFiles, takeBack, withOwnVenv } from "./environment.ts";
import { collectEvidence, newEvidenceFolder, OUTPUT_FILE, type Scrub, scrubberFor, writeEvidence } from "./evidence.ts";
import { Leftovers } from "./leftovers.ts";
import { ThrowawayRepository } from "./repository.ts";
import { CannotRun, InstallFailed, type Outcome, Shell, type Watching } from "./shell.ts";
import { claimSlot, type Slot } from "./slot.ts";
import { removeFolder } from "./sweep.ts";

/** A command, and those before it in its list, which may have built what it needs. */
export interface Check {
  command: string;
  after: string[];
}

export const inOrder = (commands: string[]): Check[] =>
  commands.map((command, index) => ({ command, after: commands.slice(0, index) }));

export interface CheckRun extends Outcome {
  command: string;
  results: TestResults;
  /** How long the command took, without installing or set-up. */
  seconds: number;
  /** Holds its output, and whatever it left in $AGENTSTATE_EVIDENCE. */
  folder: string;
}

interface Occasion {
  /** Why it runs, for the progress line. */
  why?: string;
  /** A run is remembered by its tree, command and attempt. */
  attempt?: string;
  /** Files to overwrite for this run alone. */
  files?: Record<string, string>;
  /** A time limit in place of `check-minutes`. */
  timeoutMs?: number;
}

/** The throwaway checkout of one evaluation. It shows one tree at a time, and runs each command there once. */
export class Workbench {
  readonly folder: string;
  readonly evidence: string;
  readonly env: NodeJS.ProcessEnv;
  readonly scrub: Scrub;
  readonly warnings: string[] = [];
  private readonly slot: Slot;
  /** Where a check leaves its evidence. */
  private readonly left: string;
  private readonly repository: ThrowawayRepository;
  private readonly dependencies: Dependencies;
  private readonly shell: Shell;
  private readonly leftovers: Leftovers;
  private readonly runs = new Map<string, CheckRun>();
  private readonly setUpFailures = new Map<string, CannotRun>();
  private shown?: { tree: string; stage: "bare" | "prepared" | "used" };
  private lent: string[] = [];

  constructor(
    private readonly state: State,
    private readonly rules: Rules,
    private readonly head: string | undefined,
    private readonly watching: Watching,
  ) {
    this.slot = claimSlot(state);
    this.folder = join(this.slot.folder, "checkout");
    this.left = join(this.slot.folder, "evidence");
    this.repository = new ThrowawayRepository(state.project, this.folder, join(this.slot.folder, "index"));
    this.dependencies = new Dependencies(this.repository, join(this.slot.folder, "kept"), rules.dependencyFolders);
    this.leftovers = new Leftovers(this.repository);
    this.env = checkoutEnvironment(state.project.root, this.folder, this.slot.folder);
    this.evidence = newEvidenceFolder(state);
    this.scrub = scrubberFor(state.project.root, rules.checkFiles);
    this.shell = new Shell(state, rules, this, watching);
  }

  /** Exactly the files of the tree: nothing that a check or the evaluator wrote, and no ignored file. */
  async show(tree: string, { again = false } = {}): Promise<void> {
    if (this.shown?.tree === tree && this.shown.stage === "bare" && !again) return;
    await this.leave();
    await this.repository.show(tree, this.head);
    this.shown = { tree, stage: "bare" };
  }

  /** The tree with its dependencies, after the set-up commands. */
  async prepare(tree: string, checkFiles: string[]): Promise<void> {
    await this.show(tree);
    this.shown = { tree, stage: "prepared" };
    this.repository.commit(tree, this.head);
    const { root } = this.state.project;
    this.lent = lendFiles(root, this.folder, checkFiles);
    const install = withOwnVenv(this.rules.install(this.folder));
    try {
      await this.dependencies.provide(tree, install, (command) => this.shell.install(command));
    } catch (error) {
      if (error instanceof InstallFailed && (await this.reinstallIfKept(tree))) return this.prepare(tree, checkFiles);
      throw error;
    }
    const borrowed = install.length === 0 ? borrowVenv(root, this.folder) : [];
    await this.shell.setUp();
    // What these commands generated is the state that each check starts from.
    const ranAny = install.length + this.rules.setUp.length > 0;
    if (ranAny) await this.repository.git(["add", "--update"]);
    const isPlain = !ranAny && this.lent.length + borrowed.length === 0 && !existsSync(join(this.folder, "target"));
    this.leftovers.begin(isPlain ? [] : await this.repository.untracked());
  }

  async run(
    tree: string,
    { command, after }: Check,
    { why = "check", attempt, files = {}, timeoutMs }: Occasion = {},
  ): Promise<CheckRun> {
    if (this.shown?.tree === tree && this.shown.stage === "used") await this.leftovers.examine();
    const key = JSON.stringify([tree, command, attempt, this.leftovers.builders(after)]);
    const earlier = this.runs.get(key);
    if (earlier) return earlier;
    this.shell.refuseForeign(command);
    await this.makeReady(tree, after);
    for (const builder of this.leftovers.missing(after)) {
      await this.runCheck(builder, "for the check after it");
      await this.leftovers.examine();
      await this.makeReady(tree, after);
    }
    for (const [path, text] of Object.entries(files)) writeFileSync(join(this.folder, path), text);
    const result = await this.runCheck(command, why, timeoutMs);
    const run = { ...result, command, folder: join(this.evidence, `check-${this.runs.size + 1}`) };
    collectEvidence(this.left, run.folder, this.scrub);
    writeEvidence(join(run.folder, OUTPUT_FILE), run.output);
    this.runs.set(key, run);
    return run;
  }

  /**
   * Where the tree's checks ran on dependencies kept from an earlier evaluation, discards them, so that the next run
   * installs afresh. It returns true at most once for each set of dependencies.
   */
  async reinstallIfKept(tree: string): Promise<boolean> {
    if (!this.dependencies.wereInherited(tree)) return false;
    await this.leave();
    this.shown = undefined;
    this.dependencies.discard(tree);
    this.setUpFailures.delete(tree);
    return true;
  }

  private async runCheck(
    command: string,
    why: string,
    timeoutMs?: number,
  ): Promise<Omit<CheckRun, "command" | "folder">> {
    const scratch = join(this.slot.folder, "reports");
    for (const folder of [this.left, scratch]) {
      removeFolder(folder);
      mkdirSync(folder);
    }
    const env = { ...this.env, AGENTSTATE_EVIDENCE: this.left };
    const junit = this.rules.checks.find(({ run }) => run === command)?.junit;
    const reporting = startReporting({ command, checkout: this.folder, scratch, env, junit, scrub: this.scrub });
    const started = performance.now();
    const outcome = await this.shell.execute(command, why, { env: reporting.env, ...(timeoutMs && { timeoutMs }) });
    const seconds = (performance.now() - started) / 1000;
    this.watching.signal?.throwIfAborted();
    this.leftovers.note(command);
    return { ...outcome, seconds, results: reporting.read(outcome) };
  }

  private async makeReady(tree: string, after: string[]): Promise<void> {
    const failure = this.setUpFailures.get(tree);
    if (failure) throw failure;
    try {
      // One check may build for the next, but cannot rewrite its tests.
      if (this.shown?.tree === tree && this.shown.stage === "used" && !this.leftovers.hasOthersThan(after))
        await this.repository.git(["checkout-index", "--all", "--force", "--index"]);
      else await this.prepare(tree, this.rules.checkFiles);
    } catch (error) {
      if (error instanceof CannotRun) this.setUpFailures.set(tree, error);
      throw error;
    }
    this.shown = { tree, stage: "used" };
  }

  private async leave(): Promise<void> {
    this.warnings.push(...(await this.shell.tearDown()));
    takeBack(this.folder, this.lent.splice(0));
    await this.dependencies.putAway();
  }

  async close(): Promise<void> {
    try {
      await this.leave();
    } finally {
      // A check may have copied a private file's content into any other.
      this.repository.clear({ onlyAdded: this.rules.checkFiles.length === 0 });
      removeFolder(this.left);
      this.slot.release();
    }
  }
}
