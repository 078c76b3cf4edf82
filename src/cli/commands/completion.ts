// tea completion. Each script only asks the hidden `tea complete`, so it never falls behind the commands.
import { EXIT, TeaError } from "../../text/diagnostic.ts";

// The reply is a line for each candidate, with a tab before its description, or the one line `:files`.
const SCRIPTS: Record<string, string> = {
  bash: String.raw`_tea() {
  local value rest
  COMPREPLY=()
  while IFS=$'\t' read -r value rest; do
    if [[ $value == :files ]]; then
      compopt -o default 2>/dev/null
    elif [[ @{COMP_WORDS[COMP_CWORD]} == [\"\']* ]]; then
      COMPREPLY+=("$value")
    else
      printf -v value %q "$value"
      COMPREPLY+=("$value")
    fi
  done < <("@{COMP_WORDS[0]}" complete -- "@{COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
# The bash of macOS has no compopt, so there file names are offered whenever nothing else is.
if type compopt >/dev/null 2>&1; then complete -F _tea tea; else complete -o default -F _tea tea; fi
`,
  zsh: String.raw`#compdef tea
_tea() {
  local -a found
  compset -P '--*='
  found=(@{(f)"$(@{words[1]} complete -- "@{(@)words[2,CURRENT]}" 2>/dev/null)"})
  if [[ $found[1] == :files ]]; then
    _files
  else
    found=("@{(@)found//\\/\\\\}")
    found=("@{(@)found//:/\\:}")
    found=("@{(@)found/$'\t'/:}")
    _describe tea found
  fi
}
if [[ $funcstack[1] == _tea ]]; then _tea "$@"; else compdef _tea tea; fi
`,
  fish: `function __tea_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l lead (string match -r -- '^--[^=]*=' "$typed")
    set -l found ($words[1] complete -- (string escape -- $words[2..-1]) "$typed" 2>/dev/null)
    if test "$found[1]" = :files
        __fish_complete_path "$typed"
    else
        string join -- \\n "$lead"$found
    end
end
complete -c tea -f -a '(__tea_complete)'
`,
};

export const SHELLS = Object.keys(SCRIPTS);

export async function completion(shell: string): Promise<number> {
  const script = SHELLS.includes(shell) ? SCRIPTS[shell] : undefined;
  if (!script)
    throw new TeaError(`There is no completion for "${shell}"`, { hint: `Give one of: ${SHELLS.join(", ")}.` });
  // In a template, the shell's own brace would be taken for JavaScript's.
  process.stdout.write(script.replaceAll("@{", () => "${"));
  return EXIT.success;
}
