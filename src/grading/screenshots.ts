import { readFileSync, realpathSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { artifactKind } from "../records/artifact.ts";
import { list } from "../records/read.ts";
import type { State } from "../records/state.ts";
import type { VerdictDetail } from "../records/verdict.ts";
import { filesUnder } from "../store/folder.ts";
import { MAX_FILE_BYTES } from "../store/hand-edits.ts";
import { ifPresent } from "../system/files.ts";
import { evidenceRoot, OBSERVED } from "./checkout/evidence.ts";

interface Screenshot {
  label: string;
  /** The image itself, as a `data:` address. */
  url: string;
}

const MAX_SCREENSHOTS = 12;

/** The images that a verdict's checks left, that its evaluator saved and cited, and that the builder had put in. */
export function screenshotsOf(state: State, verdict: VerdictDetail): Screenshot[] {
  const sources = verdict.criteria.flatMap(({ evidence }) => evidence.map(({ source }) => source));
  const left = (verdict.evidence ?? []).flatMap((name) => {
    const folder = join(evidenceRoot(state), name);
    const isObserved = name.endsWith(OBSERVED);
    return (ifPresent(() => filesUnder(folder)) ?? [])
      .filter((file) => !isObserved || sources.some((source) => source.startsWith(`${file}, `)))
      .map((file) => [join(folder, file), `${file}, ${isObserved ? "saved by the evaluator" : "left by a check"}`]);
  });
  const given = list(state, artifactKind).flatMap(({ id, title, task, attachment, created = "" }) => {
    const isItsOwn = task !== undefined && task === verdict.task && created <= verdict.created;
    const belongs = isItsOwn || sources.some((source) => source.includes(id));
    return attachment && belongs ? [[join(state.folder, attachment), `${title}, from the builder`]] : [];
  });
  // An agent can write to these folders, and a link could lead anywhere.
  const isKept = (file: string): boolean =>
    realpathSync(file).startsWith(realpathSync(state.folder) + sep) &&
    statSync(file).isFile() &&
    statSync(file).size <= MAX_FILE_BYTES;
  return [...left, ...given]
    .flatMap(([file = "", label = ""]) => {
      const type = file.match(/\.(png|jpe?g|gif|webp)$/i)?.[1]?.toLowerCase();
      return type && ifPresent(() => isKept(file)) ? { file, label, type: type.replace("jpg", "jpeg") } : [];
    })
    .slice(0, MAX_SCREENSHOTS)
    .map(({ file, label, type }) => ({ label, url: `data:image/${type};base64,${readFileSync(file, "base64")}` }));
}
