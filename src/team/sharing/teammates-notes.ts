// The first version sent personal notes to the remote. A teammate's then showed here, since both seats are `main`.
import { setFields } from "../../markdown/edit.ts";
import { noteKind } from "../../records/note.ts";
import { list } from "../../records/read.ts";
import { DEFAULT_SEAT, isSeatName, type State } from "../../records/state.ts";
import { edit } from "../../records/transaction.ts";
import { write } from "../../records/write.ts";
import { authorOf } from "../../store/commit.ts";
import { historyGit } from "../../store/history.ts";
import { nulSeparated } from "../../system/git.ts";

/** By path, the address of whoever added each note to the shared remote. */
async function readSenders(state: State): Promise<Map<string, string>> {
  const log = await historyGit(state, [
    ...["log", "--no-show-signature", "--no-renames", "--diff-filter=A", "--name-only", "-z", "--format=%x01%ae"],
    ...["--ignore-missing", "refs/agentstate/remote", "--", noteKind.folder],
  ]);
  const senders = new Map<string, string>();
  for (const commit of log.split("\x01")) {
    const [email = "", ...paths] = nulSeparated(commit);
    for (const path of paths) senders.set(path.replace(/^\n/, ""), email);
  }
  return senders;
}

/** Gives each personal note that came from another person a seat that nobody here can have. Their text stays. */
export async function setAsideTeammatesNotes(state: State): Promise<void> {
  const personal = list(state, noteKind).filter(({ personal, seat = DEFAULT_SEAT }) => personal && isSeatName(seat));
  if (personal.length === 0) return;
  const senders = await readSenders(state);
  const { email } = await authorOf(state);
  await write(state, "sync", (tx) => {
    tx.subject = "Set teammates' personal notes aside";
    for (const note of personal) {
      const sender = senders.get(note.path) ?? email;
      if (sender === email) continue;
      edit(tx, noteKind, note, (text) => setFields(text, { seat: `${note.seat ?? DEFAULT_SEAT} of ${sender}` }));
    }
  });
}
