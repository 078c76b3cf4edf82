import { test } from "node:test";
import { MAX_VALUE_BYTES } from "../../../src/plan/limits.ts";
import { assertFaults, read } from "../reading.ts";

const input = { name: "x[$(touch ran)]", n: 3, nul: "a\0b", long: "x".repeat(MAX_VALUE_BYTES + 1) };
const check = (command: string, more = "") =>
  read(`a [command="${command.replaceAll('"', '\\"')}" ${more}]`, { input });

test("a placeholder in a quoted heredoc is refused, naming its variable", () => {
  for (const delimiter of ["'EOF'", '"EOF"', "\\EOF", "- E'O'F"]) {
    const { errors } = check(`echo "{{name}}"; cat <<${delimiter}\n{{ name }} {{ id }} {{.Id}}\nEOF\necho {{ n }}`);
    assertFaults(errors, ["{{ name }}", /quoted heredoc.*TEA_INPUT_name/], ["{{ id }}", /TEA_NODE/]);
  }
});

test("so is one for a shell that is not POSIX", () => {
  for (const shell of ["python3", "/usr/bin/fish", "env node", "tcsh"]) {
    assertFaults(check("x {{ name }}", `shell="${shell}"`).errors, ["{{ name", /not a POSIX shell.*TEA_INPUT_name/]);
    assertFaults(check("x {{.Id}}", `shell="${shell}"`).errors);
  }
  for (const shell of ["sh", "/bin/bash -e", "/usr/bin/env A=1 zsh", "busybox ash", "ksh93", "mksh", "dash"]) {
    assertFaults(check("x {{ name }}", `shell="${shell}"`).errors);
  }
});

test("only an integer may stand in arithmetic", () => {
  for (const form of [
    "echo $(( @ + 1 ))",
    'echo "$(( (1) + "@" ))"',
    "if ((@)); then :; fi",
    "for ((i = 0; i < @; i++)); do :; done",
    "echo $(( ${u:-@} ))",
    "echo $[@]",
    "echo ${x:@}",
    "echo ${a[@]}",
    "a[@]=1",
    "[[ @ -eq 1 ]]",
    '[[ a && (1 -lt "@") ]]',
    "cat <<A\n$((@))\nA",
    "echo `echo $((@))`",
  ]) {
    assertFaults(check(form.replace("@", "{{ name }}")).errors, ["{{ name", /arithmetic.*not an integer/]);
    assertFaults(check(form.replace("@", "{{ n }}")).errors);
  }
  assertFaults(check("echo $(( $(echo {{ name }} | wc -c) + 1 )); [ {{ name }} -eq 1 ]").errors);
});

test("a node's own label is checked for each node, and reported once", () => {
  assertFaults(read('node [command="exit $(({{ label }}))"] 1 a [label=2]').errors);
  assertFaults(read('node [command="exit $(({{ label }}))"] 1 a b').errors, ["{{ label", /arithmetic.*TEA_LABEL/]);
});

test("a value that no environment variable can hold is refused, when it is used", () => {
  assertFaults(check("echo {{ nul }} {{ long }}").errors, ["{{ nul", /NUL/], ["{{ long", /longer than/]);
  assertFaults(check("echo $TEA_INPUT_nul").errors, ['"echo', /NUL/]);
});

test("a plain unknown name warns, once for a default", () => {
  const { errors, warnings } = read('node [command="x {{ nmae }} {{.Id}} {{ a | b }} {{other}}"] a b', { input });
  assertFaults(errors);
  assertFaults(warnings, ["{{ nmae", /Did you mean "name"/], ["{{other", /--set other=/]);
});

test("a placeholder in cwd warns that it is not filled in", () => {
  assertFaults(check("x", 'cwd="out/{{ name }}"').warnings, ["{{ name", /not filled in.*cd /]);
});

test("broken or endlessly nested shell text does not break the reader", () => {
  for (const open of ["'", '"', "`", "$(", "${", "$((", "<<", "<<A\n", "\\"]) {
    assertFaults(check(`echo {{ n }} ${open} {{ n }}`).errors);
  }
  assertFaults(check(`${"$(x ".repeat(50_000)}{{ n }}`).errors, ['"$(', /nested more than 100/]);
});
