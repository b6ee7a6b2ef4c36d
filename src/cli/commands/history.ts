import { type Command, Option } from "commander";
import { short } from "../../history/commits.ts";
import { diffState } from "../../history/diff.ts";
import { digestOf } from "../../history/digest.ts";
import { POINT_FORMS } from "../../history/points.ts";
import { type RestoreOptions, restore } from "../../history/restore.ts";
import { EVENT_KINDS, timeline } from "../../history/timeline.ts";
import { undo } from "../../history/undo.ts";
import { why } from "../../history/why.ts";
import { wholeNumber, withState, withWrite } from "../action.ts";
import { changeLines, diffText, digestText, originsText, restoredText, timelineText } from "../history-text.ts";

const POINTS = `\nA point is ${POINT_FORMS}.`;
const DRY_RUN = "say what would change, and change nothing";

export function register(program: Command): void {
  program
    .command("log")
    .description("Show the timeline: sessions, handoffs, commits, decisions, verdicts and changes to the state")
    .addOption(new Option("--kind <kinds...>", "only these kinds of event").choices(EVENT_KINDS))
    .option("--since <time>", "only what is newer, such as 2h, 3d or 2027-03-31")
    .option("--task <id>", "only what concerns a task")
    .option("--session <id>", "only what a session did")
    .option("-n, --limit <n>", "how many events (default: 30)", wholeNumber)
    .action(
      withState(async (state, { kind, ...options }) => {
        const events = await timeline(state, { ...options, kinds: kind });
        return { json: events, text: () => timelineText(events) || "Nothing matches." };
      }),
    );

  program
    .command("diff [from] [to]")
    .description("Say what changed between two points; by default, since this seat's latest session began")
    .addHelpText("after", `${POINTS}\nA session's id alone shows what changed during that session.`)
    .action(
      withWrite(async (state, from?: string, to?: string) => {
        const diff = await diffState(state, from, to);
        return { json: diff, text: () => diffText(diff) };
      }),
    );

  program
    .command("undo")
    .description("Take back a change to the state with a new commit, keeping later ones")
    .argument("[change]", "a hash from `log`, or a record's id for its latest change (default: this seat's latest)")
    .option("--dry-run", DRY_RUN)
    .action(
      withWrite(async (state, change: string | undefined, options: { dryRun?: boolean }) => {
        const result = await undo(state, change, options);
        const heading = `${result.dryRun ? "Would undo" : "Undid"} ${short(result.undone.commit)}: ${result.undone.subject}`;
        return { json: result, text: [heading, ...changeLines(result.changes)].join("\n") };
      }),
    );

  program
    .command("restore <point>")
    .description("Bring back the state, the code or both as they were, after saving what is there now")
    .option("--state", "restore the state (the default)")
    .option("--code", "restore the project's files; give both options for both")
    .option("--dry-run", DRY_RUN)
    .addHelpText("after", `${POINTS}\nA name from \`agentstate snapshot list\` restores the code.`)
    .action(
      withState(async (state, point: string, options: RestoreOptions) => {
        const result = await restore(state, point, options);
        return { json: result, text: restoredText(result) };
      }),
    );

  program
    .command("why")
    .description("Lead from code to its task, session, request and decisions")
    .argument("<code>", "FILE, FILE:LINE or a commit of the project")
    .action(
      withState(async (state, code: string) => {
        const origins = await why(state, code, process.cwd());
        return { json: origins, text: originsText(origins) };
      }),
    );

  program
    .command("digest")
    .description("Say in one screen what happened while you were away")
    .option("--since <time>", "such as 8h, 3d or 2027-03-31 (default: the last day, and all of a run that ended in it)")
    .action(
      withState(async (state, options: { since?: string }) => {
        const digest = await digestOf(state, options);
        return { json: digest, text: digestText(digest) };
      }),
    );
}
