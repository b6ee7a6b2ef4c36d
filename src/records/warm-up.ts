import { readDocument } from "../markdown/document.ts";
import { renderDocument } from "../markdown/render.ts";
import { loadObjectWriter } from "../store/objects.ts";
import { redact } from "../system/redact.ts";
import { nextTurn } from "../system/time.ts";
import { suspectPassages } from "./guard.ts";

const STEPS = [
  () => readDocument("---\nid: warm\n---\n# Up\n"),
  () => renderDocument({ fields: { id: "warm" }, title: "Up" }),
  () => suspectPassages(redact("Some words, and a_long_run_of_letters")),
  loadObjectWriter,
];

let warming: Promise<void> | undefined;

/**
 * Loading what a write needs takes a quarter of its time, so call this while git is at work on what comes before. It
 * pauses between steps, so that git's next command is not held up.
 */
export function warmUp(): Promise<void> {
  warming ??= STEPS.reduce((done, step) => done.then(nextTurn).then(() => void step()), Promise.resolve());
  return warming;
}
