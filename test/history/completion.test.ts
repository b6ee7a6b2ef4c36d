import { describe, expect, test } from "vitest";
import { createProject, findProgram } from "../support/sandbox.ts";

/** zsh completes only at a terminal, so one runs inside its own pseudo-terminal module and reports what Tab made. */
const ZSH = `zmodload zsh/zpty
zpty shell zsh -fi
zpty -w shell 'autoload -U compinit; compinit -uD; eval "$(agentstate completion zsh)"; report() { print -r -- "<<$BUFFER"">>" }; zle -N report; bindkey -e "^G" report; zle-line-init() { print RE""ADY }; zle -N zle-line-init'
zpty -r shell seen '*READY*'
for line; do
  zpty -w -n shell "$line"$'\\t\\C-g\\C-u'
  zpty -r shell seen '*<<*>>*'
  print -r -- \${\${\${\${seen##*<<}%%>>*}% }##* }
done
zpty -d shell`;

/** Each prints, a line each, what the last word of its arguments completes to. */
const DRIVERS = {
  bash: [
    "-c",
    `eval "$(agentstate completion bash)"
    for line; do
      read -ra COMP_WORDS <<< "$line"; COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
      $(complete -p agentstate | grep -o '_agentstate'); echo "\${COMPREPLY[*]}"
    done`,
    "bash",
  ],
  zsh: ["-fc", ZSH, "zsh"],
  fish: ["-c", "agentstate completion fish | source; for line in $argv; complete -C $line | cut -f1; end"],
};

describe.each(Object.keys(DRIVERS))("%s", (shell) => {
  test.skipIf(!findProgram(shell) && !process.env.CI)("completes commands, options, choices and task ids", async () => {
    const project = await createProject({ init: ["--agent", "none"] });
    if (shell !== "bash") project.sandbox.addProgram(shell);
    const { id } = await project.json("task", "add", "Odd: $(touch ran) `touch ran`");
    const expected = {
      "agentstate dig": "digest",
      "agentstate --seat ada task sho": "show",
      "agentstate restore --dr": "--dry-run",
      "agentstate log --kind ver": "verdict",
      "agentstate task done t-": id,
      "agentstate task add Title --after t": id,
    };
    const args = [...DRIVERS[shell], ...Object.keys(expected)];
    const { stdout } = await project.sandbox.exec(shell, args, { cwd: project.dir, timeout: 100_000 });
    expect(stdout.trimEnd().split("\n")).toEqual(Object.values(expected));
    expect(project.exists("ran")).toBe(false);
  });
});
