export interface Makefile {
  /** Each target's rules, with their recipes. */
  rules: Map<string, string>;
  /** Each variable's assignments. */
  variables: Map<string, string>;
  /** Includes, conditions and the like, which can change anything. */
  directives: string[];
  phony: string[];
  firstTarget?: string;
}

/** Make reads these by itself. */
const BUILT_IN = /^(?:SHELL|MAKEFLAGS|PATH|VPATH|\..+)$/;

export function readMakefile(text: string): Makefile {
  const makefile: Makefile = { rules: new Map(), variables: new Map(), directives: [], phony: [] };
  const append = (map: Map<string, string>, name: string, line: string): unknown =>
    map.set(name, `${map.get(name) ?? ""}${line}\n`);
  let targets: string[] = [];
  for (const line of text.replace(/\\\r?\n\s*/g, " ").split(/\r?\n/)) {
    if (/^\s*(?:#|$)/.test(line)) continue;
    const variable = line.match(/^(?:override )?([\w.-]+)\s*[:?+!]*=/)?.[1];
    const rule = line.match(/^([^\t:=][^:=]*):(?!=)(.*)/);
    if (line.startsWith("\t") && targets.length > 0)
      for (const name of targets) append(makefile.rules, name, line.trim());
    else if (variable && !BUILT_IN.test(variable)) append(makefile.variables, variable, line.trim());
    else if (rule?.[1]?.trim() === ".PHONY") makefile.phony.push(...(rule[2] ?? "").trim().split(/\s+/));
    else if (rule && !variable && !/^\.[A-Z_]+\s*$/.test(rule[1] ?? "")) {
      targets = (rule[1] ?? "").trim().split(/\s+/);
      makefile.firstTarget ??= targets[0];
      for (const name of targets) append(makefile.rules, name, `: ${rule[2]?.replace(/\s##.*/, "").trim()}`);
    } else makefile.directives.push(line.trim());
  }
  return makefile;
}

/** All that decides what `make` does for these goals, by name. */
export function reachedBy(makefile: Makefile, goals: string[]): Map<string, string> {
  const reached = new Map<string, string>();
  const patterns = [...makefile.rules.keys()].filter((name) => /[%$]/.test(name));
  const queue = new Set([...(goals.length > 0 ? goals : [makefile.firstTarget ?? ""]), ...patterns]);
  for (const name of queue) {
    const text = (makefile.rules.get(name) ?? "") + (makefile.variables.get(name) ?? "");
    if (!text) continue;
    reached.set(name, text);
    for (const word of text.match(/[\w./-]+/g) ?? []) queue.add(word);
  }
  return reached;
}
