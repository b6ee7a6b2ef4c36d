import type { Command } from "commander";
import { addNote, editNote, forgetNote, type NoteInput } from "../../memory/edit-notes.ts";
import { noteLine, noteText, savedNoteText } from "../../memory/note-text.ts";
import { listNotes, showNote } from "../../memory/notes.ts";
import { purgeNote } from "../../memory/purge.ts";
import type { State } from "../../records/state.ts";
import { type Outcome, repeatable, textOrStdin, withState, withWrite } from "../action.ts";

type NoteOptions = Omit<NoteInput, "files"> & { file?: string[] };

const withNoteOptions = (command: Command): Command =>
  command
    .option("--body <text>", "the note, in markdown; - reads stdin", textOrStdin)
    .option("--from <date>", "the first day on which it holds, as 2027-03-01")
    .option("--until <date>", "the last day on which it holds")
    .option("--file <path>", "a file or folder that it is about (repeatable)", repeatable)
    .option("--supersedes <id>", "a note that it replaces (repeatable)", repeatable)
    .option("--personal", "show it to this seat only, and keep it on this machine");

function saved(state: State, { id }: { id: string }): Outcome {
  const note = showNote(state, id);
  return { json: note, text: savedNoteText(note) };
}

export function register(program: Command): void {
  const note = program.command("note").description("Keep what later sessions should know");

  withNoteOptions(note.command("add <title>").description("Save a note")).action(
    withWrite(async (state, title: string, { file, ...options }: NoteOptions) =>
      saved(state, await addNote(state, { ...options, title, files: file })),
    ),
  );

  note
    .command("list")
    .description("List the notes, the newest first")
    .option("--all", "include other seats' personal notes")
    .action(
      withState((state, options: { all?: boolean }) => {
        const notes = listNotes(state, options);
        return { json: notes, text: () => notes.map(noteLine).join("\n") || "No notes yet." };
      }),
    );

  note
    .command("show <id>")
    .description("Show a note")
    .action(
      withState((state, id: string) => {
        const shown = showNote(state, id);
        return { json: shown, text: noteText(shown) };
      }),
    );

  withNoteOptions(note.command("edit <id>").description('Change a note; "" clears a date or a list'))
    .option("--no-personal", "share it with every seat")
    .option("--title <text>", "a new title")
    .action(
      withState(async (state, id: string, { file, ...options }: NoteOptions) =>
        saved(state, await editNote(state, id, { ...options, files: file })),
      ),
    );

  note
    .command("forget <id>")
    .description("Remove a note; it stays in the history")
    .option("--purge", "also erase it from the history, if that has not been pushed; this cannot be undone")
    .action(
      withState(async (state, typed: string, { purge = false }: { purge?: boolean }) => {
        const { id, copies = [] }: { id: string; copies?: string[] } = await (purge ? purgeNote : forgetNote)(
          state,
          typed,
        );
        const done = `Forgot ${id}${purge ? ", and erased it from the history" : ""}.`;
        const left = copies.map(
          (path) => `Some of its text also stands in .agentstate/${path}, which was left as it is.`,
        );
        return { json: { id, purged: purge, copies }, text: [done, ...left].join("\n") };
      }),
    );
}
