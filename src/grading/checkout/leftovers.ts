import { basename } from "node:path";
import type { ThrowawayRepository } from "./repository.ts";

const REPORT = /cache|^\.?coverage|^\.nyc_output$|\.log$|^test-results$/i;

/** Which checks left files in the checkout: a build is needed by the checks after it, and must not help any other. */
export class Leftovers {
  private readonly leavesNothing = new Set<string>();
  private readonly leavesFiles = new Set<string>();
  private ran: string[] = [];
  private present: string[] = [];
  private unexamined?: string;

  constructor(private readonly repository: ThrowawayRepository) {}

  /** `present` is the untracked paths of a checkout in which no check has run. */
  begin(present: string[]): void {
    Object.assign(this, { present, ran: [], unexamined: undefined });
  }

  note(command: string): void {
    this.ran.push(command);
    this.unexamined = command;
  }

  /** Looks at what the last check left. It waits for the next one, since most evaluations have none. */
  async examine(): Promise<void> {
    const command = this.unexamined;
    if (!command) return;
    const known = new Set(this.present);
    this.present = await this.repository.untracked();
    this.unexamined = undefined;
    const isClean = this.present.every((path) => known.has(path) || REPORT.test(basename(path)));
    (isClean ? this.leavesNothing : this.leavesFiles).add(command);
  }

  /** Those of the commands that may leave files. */
  builders(commands: string[]): string[] {
    return commands.filter((command) => this.leavesFiles.has(command) || !this.leavesNothing.has(command));
  }

  /** Whether the checkout holds files from a check that is not among `after`. */
  hasOthersThan(after: string[]): boolean {
    return this.builders(this.ran).some((command) => !after.includes(command));
  }

  missing(after: string[]): string[] {
    return this.builders(after).filter((command) => !this.ran.includes(command));
  }
}
