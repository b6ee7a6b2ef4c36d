// What the checks may need in a fresh checkout. Each is only proposed, as it copies secrets or starts services.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { localSettings } from "../grading/checkout/environment.ts";
import { detectCommands } from "../project/commands.ts";
import { ignoredPaths } from "../project/snapshot.ts";
import { checkFiles, setUpCommands, tearDownCommands } from "../records/settings/evaluate.ts";
import { putSetting, type Setting, settingOrFallback } from "../records/settings/setting.ts";
import type { State } from "../records/state.ts";
import { write } from "../records/write.ts";
import { readIfPresent } from "../system/files.ts";
import { shellQuote } from "../system/text.ts";

interface Proposal {
  question: string;
  values: [Setting<string[]>, string[]][];
}

const COMPOSE_FILES = ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];
/** With a name of its own, tear-down cannot stop the person's own containers. */
const COMPOSE = "docker compose -p agentstate-checks";

async function proposals({ project }: State): Promise<Proposal[]> {
  const { root } = project;
  const [ignored, files] = await Promise.all([ignoredPaths(project), localSettings(project)]);
  const has = (name: string): boolean => existsSync(join(root, name));
  const script = (name: string): string[] =>
    readIfPresent(join(root, "package.json"))?.includes(`"${name}"`) ? [`npm run ${name}`] : [];
  const composes = COMPOSE_FILES.some(has);
  // Other build tools build what their tests need by themselves.
  const build = detectCommands(root).build.filter((command) => /^make | (?:run|task) build$/.test(command));
  const setUp = [
    ...(composes ? [`${COMPOSE} up --detach --wait`] : []),
    ...(has("prisma/schema.prisma") ? ["npx prisma generate"] : []),
    ...(ignored.some((path) => /(?:^|\/)(?:dist|build)\/$/.test(path)) ? build : []),
    ...script("test:setup"),
  ];
  const tearDown = [...script("test:teardown"), ...(composes ? [`${COMPOSE} down`] : [])];
  return [
    {
      question: `Give the checks a copy of ${files.join(", ")}? The evaluator never sees it.`,
      values: [[checkFiles, files]],
    },
    {
      question: `Run \`${setUp.join("; ")}\` before the checks${tearDown.length > 0 ? `, and \`${tearDown.join("; ")}\` after` : ""}?`,
      values: [
        [setUpCommands, setUp],
        [tearDownCommands, tearDown],
      ],
    },
  ];
}

/** Saves what the person confirms, and says how to set the rest later. */
export async function proposeCheckNeeds(
  state: State,
  ask: (question: string) => boolean | Promise<boolean> = () => false,
): Promise<{ changes: string[]; steps: string[] }> {
  const [changes, steps]: [string[], string[]] = [[], []];
  for (const { question, values } of await proposals(state)) {
    const offered = values.filter(([, value]) => value.length > 0);
    if (values[0]?.[1].length === 0 || values.some(([setting]) => settingOrFallback(state, setting).length > 0))
      continue;
    if (await ask(question)) {
      await write(state, "init", (tx) => {
        tx.subject = "Note what the checks need";
        for (const [setting, value] of offered) putSetting(tx, setting, value);
      });
      changes.push(...offered.map(([{ key }, value]) => `Set \`${key}\` to: ${value.join("; ")}`));
    } else {
      const commands = offered.map(
        ([{ key }, value]) => `agentstate config ${key} ${shellQuote(JSON.stringify(value))}`,
      );
      steps.push(`If the checks need it: ${commands.join(" && ")}`);
    }
  }
  return { changes, steps };
}
