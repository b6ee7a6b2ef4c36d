import { currentBranch, projectHead } from "../../project/repository.ts";
import { orReport } from "../../records/read.ts";
import type { State } from "../../records/state.ts";
import { errorMessage } from "../../system/errors.ts";
import { redact } from "../../system/redact.ts";
import type { Head } from "../drift.ts";
import { type Choice, select } from "../selector.ts";
import { guide, identity, RULES_CAP, rules } from "./orders.ts";
import { type Content, fitInto, type Part, type Sources } from "./part.ts";
import { findings, goal, memory, nextAction, tasks } from "./plans.ts";
import { drift, handoff, prompts, record } from "./resume.ts";

const BRIEFING_LIMIT = 9000;

/** In the order in which they are read. Spare room goes to the earlier ones: up to twice their share, then their cap. */
const PARTS: Part[] = [
  { name: "identity", share: 450, cap: 1600, content: identity },
  { name: "rules", share: 1000, cap: RULES_CAP, content: rules },
  { name: "next", share: 400, cap: 1000, content: nextAction },
  { name: "findings", share: 900, cap: 2500, content: findings },
  { name: "prompts", share: 1100, cap: 3000, content: prompts },
  { name: "handoff", share: 1100, cap: 3000, content: handoff },
  { name: "drift", share: 450, cap: 1000, content: drift },
  { name: "record", share: 1100, cap: 3000, content: record },
  { name: "goal", share: 250, cap: 700, content: goal },
  { name: "tasks", share: 550, cap: 1500, content: tasks },
  { name: "memory", share: 600, cap: 2000, content: memory },
  { name: "guide", share: 850, cap: 2000, content: guide },
];

export interface Briefing {
  text: string;
  head: Head;
  /** What the selector chose and passed over. */
  choices: Choice[];
  /** The characters that each part took, and would have taken whole. */
  parts: { name: string; used: number; wanted: number }[];
}

/** One unreadable file must not cost the agent its briefing. */
async function contentOf(part: Part, sources: Sources): Promise<Content | undefined> {
  try {
    const content = await orReport(sources.state, () => part.content(sources));
    const entries = content?.entries.filter(Boolean) ?? [];
    return content && entries.length > 0 ? { ...content, entries } : undefined;
  } catch (error) {
    const entries = [`The part "${part.name}" is missing: ${redact(errorMessage(error))}`];
    return { heading: "", entries, rest: "`agentstate doctor`" };
  }
}

/** What a new session of the state's seat is told. It only reads. */
export async function buildBriefing(state: State): Promise<Briefing> {
  const head = Promise.all([projectHead(state.project), currentBranch(state.project)]).then(
    ([commit, branch]): Head => ({ commit, branch }),
    (): Head => ({}),
  );
  const sources: Sources = { ...select(state), state, head };
  const contents = await Promise.all(PARTS.map((part) => contentOf(part, sources)));
  const parts = PARTS.flatMap((part, index) => {
    const content = contents[index];
    return content ? { ...part, content, text: fitInto(content, part.share) } : [];
  });
  let spare = parts.reduce((left, { text }) => left - text.length - 2, BRIEFING_LIMIT);
  for (const growth of [2, Number.POSITIVE_INFINITY]) {
    for (const part of parts) {
      const room = Math.min(part.cap, part.share * growth, part.text.length + spare);
      if (room <= part.text.length) continue;
      const text = fitInto(part.content, room);
      spare -= text.length - part.text.length;
      part.text = text;
    }
  }
  return {
    text: parts.map(({ text }) => text).join("\n\n"),
    head: await head,
    choices: sources.choices,
    parts: parts.map(({ name, text, content }) => ({
      name,
      used: text.length,
      wanted: fitInto(content, Number.POSITIVE_INFINITY).length,
    })),
  };
}
