import { Argument, type Command } from "commander";
import { action } from "../action.ts";
import { candidates } from "../completion.ts";
import { print } from "../output.ts";

// Each script asks the program itself, so it stays right across upgrades. With no candidates, files are offered.
const SCRIPTS: Record<string, string> = {
  bash: `_agentstate() {
  local word rest
  COMPREPLY=()
  while IFS=$'\\t' read -r word rest; do
    COMPREPLY+=("$(printf %q "$word")")
  done < <(agentstate __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _agentstate agentstate`,
  zsh: `#compdef agentstate
_agentstate() {
  local -a found
  found=(\${(f)"$(agentstate __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  found=("\${(@)found//:/\\\\:}")
  found=("\${(@)found/$'\\t'/:}")
  if (( $#found )); then _describe agentstate found; else _files; fi
}
if [[ $funcstack[1] == _agentstate ]]; then _agentstate; else compdef _agentstate agentstate; fi`,
  fish: `function __agentstate_complete
    set -l current (commandline -ct)
    set -l found (agentstate __complete -- (commandline -opc)[2..] "$current" 2>/dev/null)
    if set -q found[1]
        printf '%s\\n' $found
    else
        __fish_complete_path "$current"
    end
end
complete -c agentstate -f -a '(__agentstate_complete)'`,
};

const INSTALL = `Add one line to the shell's start-up file:
  ~/.bashrc                    eval "$(agentstate completion bash)"
  ~/.zshrc, after compinit     eval "$(agentstate completion zsh)"
  ~/.config/fish/config.fish   agentstate completion fish | source
`;

export function register(program: Command): void {
  program
    .command("completion")
    .description("Print a shell's completion script: commands, options and ids")
    .addArgument(new Argument("<shell>", "the shell").choices(Object.keys(SCRIPTS)))
    .addHelpText("before", INSTALL)
    .action(action((shell: string) => ({ json: { shell, script: SCRIPTS[shell] }, text: SCRIPTS[shell] ?? "" })));

  program.command("__complete [words...]", { hidden: true }).action(async (words: string[]) => {
    const lines = (await candidates(words)).map(([word, about]) => (about ? `${word}\t${about}` : word));
    if (lines.length > 0) print(lines.join("\n"));
  });
}
