// Loading what a write needs takes a third of its time, so it is done while git is at work on what comes before.
import { readDocument } from "../markdown/document.ts";
import { renderDocument } from "../markdown/render.ts";
import { loadObjectWriter } from "../store/objects.ts";
import { redact } from "../system/redact.ts";
import { nextTurn } from "../system/time.ts";
import { suspectPassages } from "./guard.ts";

export const loadParsers = (): unknown => readDocument("---\nid: warm\n---\n# Up\n- now");

/** For a longer wait. It pauses between steps, so that git's next command is not held up. */
export async function loadAllForWrite(): Promise<void> {
  const steps = [
    loadParsers,
    () =>
      renderDocument({
        fields: { id: "warm" },
        title: "Up",
        sections: [{ heading: "Up", items: ["a"], verbatim: ["b"] }],
      }),
    () => suspectPassages(redact("A token of sixteen_or_more_letters")),
    loadObjectWriter,
  ];
  for (const step of steps) await nextTurn().then(step);
}
