import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { State } from "../../records/state.ts";
import { hidesFailures } from "../checks/compare.ts";
import { startReporting } from "../results/reporting.ts";
import type { Rules } from "../rules.ts";
import { CargoCache } from "./cargo-cache.ts";
import { Dependencies } from "./dependencies.ts";
import { borrowVenv, checkoutEnvironment, lendFiles, withOwnVenv } from "./environment.ts";
import { collectEvidence, newEvidenceFolder, OUTPUT_FILE, type Scrub, scrubberFor, writeEvidence } from "./evidence.ts";
import { ProductTracker } from "./products.ts";
import { ThrowawayRepository } from "./repository.ts";
import { type CheckRun, listBuilders, type PastRun, RunHistory } from "./run-history.ts";
import { CannotRun, Shell, type Watching } from "./shell.ts";
import { claimSlot, type Slot } from "./slot.ts";
import { Storage } from "./storage.ts";
import { removeFolder } from "./sweep.ts";

export type { CheckRun };

/** A command, and those before it in its list, which may have built what it needs. */
export interface Check {
  command: string;
  after: string[];
}

export const inOrder = (commands: string[]): Check[] =>
  commands.map((command, index) => ({ command, after: commands.slice(0, index) }));

interface Occasion {
  /** Why it runs, for the progress line. */
  why?: string;
  /** A run is remembered by its tree, command and attempt. */
  attempt?: string;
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
  private readonly cargoCache: CargoCache;
  private readonly products: ProductTracker;
  private readonly history: RunHistory;
  private readonly setUpFailures = new Map<string, CannotRun>();
  private shown?: { tree: string; stage: "bare" | "prepared" | "used" };
  /** The last run, until what it left in the checkout has been saved. */
  private unexamined?: PastRun;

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
    const storage = new Storage(state, this.slot.folder);
    this.dependencies = new Dependencies(this.repository, storage, rules.dependencyFolders);
    this.cargoCache = new CargoCache(this.repository, storage);
    const isCache = (path: string): boolean => this.cargoCache.holds(path);
    this.products = new ProductTracker(this.repository, join(this.slot.folder, "products"), isCache);
    this.history = new RunHistory(join(state.history, "cache", "idle-checks.json"));
    // The search paths and editable installs that a runner's worktree has can point at the person's checkout too.
    const originals = [state.project.root, ...(state.project.refsDir ? [dirname(state.folder)] : [])];
    this.env = checkoutEnvironment(originals, this.folder, this.slot.folder);
    this.evidence = newEvidenceFolder(state);
    this.scrub = scrubberFor(state.project.root, rules.checkFiles);
    this.shell = new Shell(state, rules, this, watching);
  }

  /** Exactly the files of the tree: nothing that a check or the evaluator wrote, and no ignored file. */
  async show(tree: string, { again = false } = {}): Promise<void> {
    if (this.shown?.tree === tree && this.shown.stage === "bare" && !again) return;
    await this.saveProducts();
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
    const commands = withOwnVenv(this.rules.install(this.folder));
    const isInstalled = await this.dependencies.provide(tree, {
      commands,
      lendFiles: () => lendFiles(root, this.folder, checkFiles),
      run: (command) => this.shell.install(command),
    });
    if (!isInstalled) return this.prepare(tree, checkFiles);
    const borrowed = commands.length === 0 ? borrowVenv(root, this.folder) : [];
    const hasCache = this.cargoCache.provide();
    await this.shell.setUp();
    // What these commands generated is the state that each check starts from.
    const ranAny = commands.length + this.rules.setUp.length > 0;
    if (ranAny) await this.repository.git(["add", "--update"]);
    await this.products.begin({ isPlain: !ranAny && !hasCache && checkFiles.length + borrowed.length === 0 });
  }

  async run(tree: string, check: Check, occasion: Occasion = {}): Promise<CheckRun> {
    const { command, after } = check;
    const same = this.history.findSame(tree, command, occasion.attempt, after);
    if (same) return same.run;
    this.shell.refuseForeign(command);
    const earlier = await this.gatherEarlierRuns(tree, after);
    const equivalent = this.history.findEquivalent(tree, command, occasion.attempt, listBuilders(earlier));
    return (equivalent ?? (await this.runAnew(tree, check, earlier, occasion))).run;
  }

  /**
   * Where the tree's checks ran on dependencies kept from an earlier evaluation, discards them, so that the next run
   * installs afresh. It returns true at most once for each set of dependencies.
   */
  async reinstallIfKept(tree: string): Promise<boolean> {
    if (!this.dependencies.wereInherited(tree) && !this.cargoCache.wasInherited) return false;
    await this.saveProducts();
    await this.leave();
    this.dependencies.discardInherited(tree);
    this.cargoCache.discardInherited();
    this.history.forgetBuilds(tree);
    this.setUpFailures.delete(tree);
    return true;
  }

  /** The runs on this tree whose products a check after `commands` gets. It runs those that are missing. */
  private async gatherEarlierRuns(tree: string, commands: string[]): Promise<PastRun[]> {
    const gathered: PastRun[] = [];
    for (const [index, command] of commands.entries()) {
      await this.saveProducts();
      const past = this.history.findBuilder(tree, command, listBuilders(gathered));
      if (past) {
        gathered.push(past);
      } else if (!this.history.buildsNothing(tree, command)) {
        const check = { command, after: commands.slice(0, index) };
        gathered.push(await this.runAnew(tree, check, gathered, { why: "for the check after it" }));
        await this.saveProducts();
      }
    }
    return gathered;
  }

  private async runAnew(tree: string, check: Check, earlier: PastRun[], occasion: Occasion): Promise<PastRun> {
    const { command, after } = check;
    const { why = "check", attempt, timeoutMs } = occasion;
    await this.makeReady(tree, earlier);
    const result = await this.runCheck(command, why, timeoutMs);
    const run = { ...result, command, folder: join(this.evidence, `check-${this.history.size + 1}`) };
    collectEvidence(this.left, run.folder, this.scrub);
    writeEvidence(join(run.folder, OUTPUT_FILE), run.output);
    const past = { tree, attempt, after, builders: listBuilders(earlier), run };
    this.history.add(past);
    this.unexamined = past;
    return past;
  }

  private async saveProducts(): Promise<void> {
    const past = this.unexamined;
    this.unexamined = undefined;
    if (past) this.history.noteProducts(past, await this.products.save());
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
    const results = reporting.read(outcome);
    if (outcome.passed && hidesFailures(command, results))
      return { ...outcome, passed: false, ending: "exited 0, though tests failed", seconds, results };
    return { ...outcome, seconds, results };
  }

  /** Leaves the checkout prepared, with the products of `earlier` and of no other run. */
  private async makeReady(tree: string, earlier: PastRun[]): Promise<void> {
    const failure = this.setUpFailures.get(tree);
    if (failure) throw failure;
    await this.saveProducts();
    const wanted = earlier.flatMap(({ products }) => products ?? []);
    const options = { hasServers: this.rules.setUp.length > 0 };
    if (this.shown?.tree === tree && this.shown.stage === "used" && this.products.switchTo(wanted, options)) {
      // One check may build for the next, but cannot rewrite its tests.
      await this.repository.git(["checkout-index", "--all", "--force", "--index"]);
      return;
    }
    try {
      await this.prepare(tree, this.rules.checkFiles);
    } catch (error) {
      if (error instanceof CannotRun) this.setUpFailures.set(tree, error);
      throw error;
    }
    this.products.switchTo(wanted, options);
    this.shown = { tree, stage: "used" };
  }

  private async leave(): Promise<void> {
    this.shown = undefined;
    this.warnings.push(...(await this.shell.tearDown()));
    this.dependencies.putAway();
    await this.cargoCache.putAway();
  }

  async close(): Promise<void> {
    try {
      await this.leave();
    } finally {
      // A check may have copied a private file's content into any other.
      await this.repository.close({ onlyAdded: this.rules.checkFiles.length === 0 });
      this.products.removeSaved();
      removeFolder(this.left);
      this.slot.release();
    }
  }
}
