import { print } from '../output.js';

/** Each hands Relay the words so far, and falls back on file names where it offers none. */
const SCRIPTS = {
  bash: `_relay() { mapfile -t COMPREPLY < <(relay complete-words -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null); }
complete -o default -F _relay relay`,
  zsh: `_relay() {
  local -a offered=(\${(f)"$(relay complete-words -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (($#offered)); then compadd -- $offered; else _files; fi
}
compdef _relay relay`,
  fish: `function __relay_words
  set -l current (commandline -ct)
  set -l before (commandline -opc)
  relay complete-words -- $before[2..] "$current" 2>/dev/null | string match '*'; or __fish_complete_path "$current"
end
complete -c relay -f -a '(__relay_words)'`,
};

export function printScript(shell: keyof typeof SCRIPTS): void {
  print(SCRIPTS[shell]);
}
