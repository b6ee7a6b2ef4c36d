import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Adapter } from "../../agents/adapter.ts";
import { hookCommand } from "../../agents/install.ts";
import { sessionFromEnvironment } from "../../agents/presence.ts";
import { storedSession } from "../../records/live-session.ts";
import { hookErrors } from "../../store/hook-log.ts";
import type { Location } from "../../store/location.ts";
import { readIfPresent } from "../../system/files.ts";
import { gist } from "../../system/gist.ts";
import { runShell } from "../../system/process.ts";
import { age } from "../../system/time.ts";
import { gitHookLine } from "../git/hooks.ts";
import { adaptersIn, choicesOf, settleFiles } from "../installation.ts";
import { launcherIsCurrent } from "../launcher.ts";
import { isChange } from "../placing/apply.ts";
import { reportEdits, shownPath } from "../report.ts";
import { lastFired } from "../session-hooks.ts";
import { FIX, type Finding, problemsOr } from "./finding.ts";

export async function checkFiles(location: Location): Promise<Finding[]> {
  const choices = choicesOf(location);
  if (!choices) return [{ check: "files", level: "problem", message: "No hooks are set up. Run `agentstate init`." }];
  const plan = await settleFiles(location, choices, { dryRun: true });
  const problems = [
    ...(launcherIsCurrent(location) ? [] : [`The hooks' launcher is missing or from another version. ${FIX}`]),
    ...plan.edits
      .filter(isChange)
      .map(({ file }) => `${shownPath(location, file)} is not as \`init\` would leave it. ${FIX}`),
    ...reportEdits(location, { edits: plan.edits.filter(({ needsConsent }) => !needsConsent), warnings: [] }).warnings,
  ];
  // What the person has not agreed to, or git cannot do, is no fault that --fix could mend.
  const { warnings } = reportEdits(location, { ...plan, edits: plan.edits.filter(({ needsConsent }) => needsConsent) });
  return [
    ...problemsOr("files", problems, "The launcher and the files that `init` wrote are in place."),
    ...warnings.map((message): Finding => ({ check: "files", level: "warning", message })),
  ];
}

/** Runs a hook's command as its client would. Says what went wrong, if it did not reach this project's state. */
async function fire(location: Location, command: string): Promise<string | undefined> {
  const scratch = mkdtempSync(join(tmpdir(), "agentstate-"));
  try {
    const env = { AGENTSTATE_PROBE: join(scratch, "reached") };
    const { stderr } = await runShell(command, { cwd: location.project.root, env, input: "{}", timeoutMs: 30_000 });
    if (readIfPresent(env.AGENTSTATE_PROBE) === location.history) return undefined;
    if (process.env.AGENTSTATE === "off") return "AGENTSTATE=off is set, so hooks do nothing. Unset it.";
    return `Fired, the hook did not reach agentstate. ${[gist(stderr), FIX].join(" ").trim()}`;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function checkClient(location: Location, { id, name, install }: Adapter): Promise<Finding> {
  const failure = install.obstacle?.(location.project.root) ?? (await fire(location, hookCommand(id, "doctor")));
  if (failure) return { check: name, level: "problem", message: failure };
  const fired = lastFired(location, id);
  const seen = fired ? `last ran it ${age(fired)}.` : `has not run it yet. ${install.trustStep ?? ""}`.trim();
  const caveat = install.untested ? " This adapter is from documentation, not run." : "";
  return {
    check: name,
    level: fired ? "ok" : "warning",
    message: `The hook works when fired, and the client ${seen}${caveat}`,
  };
}

export async function checkHooks(location: Location): Promise<Finding[]> {
  const findings: Finding[] = [];
  const choices = choicesOf(location);
  if (!choices) return findings;
  // An agent that has no hooks is one with no program.
  for (const adapter of adaptersIn(choices).filter(({ program }) => program))
    findings.push(await checkClient(location, adapter));
  const { session } = sessionFromEnvironment();
  if (session && !storedSession(location, session)) {
    const message = "No hook has fired in this session. Trust the folder and its hooks in the client, then restart it.";
    findings.push({ check: "session", level: "problem", message });
  }
  const failure = await fire(location, gitHookLine("post-commit"));
  return [...findings, ...problemsOr("git hooks", failure ? [failure] : [], "The hook works when fired.")];
}

export const lastHookErrors = (location: Location): Finding[] =>
  hookErrors(location)
    .slice(-5)
    .map(({ at, hook, message }) => ({
      check: "hook errors",
      level: "warning",
      message: `"${hook}" failed ${age(at)}: ${message}`,
    }));
