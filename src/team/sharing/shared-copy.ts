// A throwaway state that holds only what `sync` would send. Whatever is made from it cannot show anything private.

import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { reopen, type State } from "../../records/state.ts";
import { commitHandEdits } from "../../records/write.ts";
import { checkOutCopy, createBorrowingHistory } from "../../store/create.ts";
import { refuseUnapprovedPasswords } from "../passwords/gate.ts";
import { buildSharedHistory } from "./shared-history.ts";

export async function withSharedCopy<T>(state: State, action: (copy: State) => Promise<T>): Promise<T> {
  await commitHandEdits(state);
  const scratch = mkdtempSync(join(state.local, "shared-copy-"));
  try {
    const folder = join(scratch, "files");
    const copy = { ...state, history: join(scratch, "history"), folder, local: join(folder, ".local") };
    await createBorrowingHistory(copy, state);
    // The copied commits go to the scratch history, since a sandbox may keep the real one read-only.
    const { sharedHead } = await buildSharedHistory(await reopen(state), {}, copy);
    await refuseUnapprovedPasswords(state, { destination: "page", outgoing: sharedHead, source: copy });
    await checkOutCopy(copy, sharedHead);
    return await action(await reopen(copy));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
