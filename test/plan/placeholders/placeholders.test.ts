import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { bindPlaceholders, type Input } from "../../../src/plan/placeholders/placeholders.ts";

const NASTY = "a  b'c\"d $(touch ran) `touch ran`; touch ran #\n/* \\n \\ $HOME {{ v }} & é )}\nEOF\n!x";
const folder = mkdtempSync(join(tmpdir(), "tea-placeholders-"));
after(() => rmSync(folder, { recursive: true }));

function run(shell: string, text: string, input: Input): string {
  const { script, variables } = bindPlaceholders(text, { input, shell });
  const env = { PATH: process.env.PATH, TEA_LABEL: "the label", TEA_NODE: "the id", ...variables };
  const { stdout, stderr } = spawnSync(shell, ["-c", `p() { printf '<%s>' "$@"; }\n${script}`], {
    cwd: folder,
    env,
    // With a socket for its input, bash reads ~/.bashrc.
    stdio: ["ignore", "pipe", "pipe"],
    encoding: "utf8",
  });
  assert.equal(stderr, "", script);
  assert.deepEqual(readdirSync(folder), [], script);
  return stdout;
}

/** Shell text and its output, in which V is the value. `p` prints each argument in angle brackets. */
type Case = [string, string];

const POSIX: Case[] = [
  ["p {{ v }} x{{v}}y {{v}}{{v}}", "<V><xVy><VV>"],
  [`p "a {{ v }}b" 'a {{ v }}b' "it's {{v}}" '"{{v}}'`, `<a Vb><a Vb><it's V><"V>`],
  [`p \\' {{v}} "\\"{{v}}" '\\'{{v}} \\\\{{v}}`, `<'><V><"V><\\V><\\V>`],
  ['p "C:\\{{v}}" "\\\\{{v}}" \\{{v}}', "<C:\\V><\\V><{{v}}>"],
  [`p \${{v}} "\${{v}}" '\${{v}}'`, "<$V><$V><$V>"],
  [`p "$(p {{v}} "$(p '{{v}}')")" {{v}}`, "<<V><<V>>><V>"],
  ['p "`p {{v}} \'{{v}}\' \\"{{v}}\\"`"', "<<V><V><V>>"],
  ['x=`y=\\`p {{v}} "\\{{v}}" ${{v}}\\`; p "$y"`; p "$x"', "<<<V><\\V><$V>>>"],
  ['p ${u:-{{v}}} "${u:-{{v}}}" ${u:-"{{v}}"} "${u:-"{{v}}"}"', "<V><V><V><V>"],
  [`p \${u:-'{{v}}'} "\${u:-'{{v}}'}"`, "<V><'V'>"],
  [`x={{v}}z; p "\${x#{{v}}}" "\${x#'{{v}}'}" "\${#x}{{ empty }}" | tr -d 0-9`, "<z><z><>"],
  ["# it's {{v}}\np {{v}} # \"\np a#'{{v}}' $#{{v}}", "<V><a#V><0V>"],
  ["p a \\\n#'\np {{v}}", "<a><V>"],
  ["cat <<EOF; p '{{v}}'\nit's \"{{v}}\" # $(p {{v}})\nEOF\np {{v}}", 'it\'s "V" # <V>\n<V><V>'],
  ["cat <<-A; cat <<'B'\n\t{{v}}\n\tA\nit's\nB\np {{v}}", "V\nit's\n<V>"],
  ["cat <<A\n${u:-{{v}}} \\{{v}} `p {{v}}`\nA", "V \\V <V>\n"],
  ["cat <<A\nx\\\nA\n'{{v}}\nA", "xA\n'V\n"],
  ['p "$(cat <<A\n\'{{v}}\nA\n)" {{v}}', "<'V><V>"],
  ['p "$(case a in b) ;; a) p {{v}};; (c) ;; esac) {{v}}"', "<<V> V>"],
  ['p "$(if true; then case a in a) p {{v}}; esac; fi; p case) {{v}}"', "<<V><case> V>"],
  ['p "$( (p {{v}}); p {{v}})"', "<<V><V>>"],
  ["p $(( ({{ n }} + 1) << 1 )) \"$(({{n}}))\"\np '{{v}}'", "<84><41><V>"],
  ["p {{ empty }} {{ n }} {{ json }} {{ no }} {{ odd key! }}", '<><41><{"a":[null]}><false><odd>'],
  ["p {{ label }} '{{id}}'", "<the label><the id>"],
  ["p '{{.Id}} {{ other }} {{ toString }} {{{n}}}'", "<{{.Id}} {{ other }} {{ toString }} {41}>"],
  ['p "$TEA_INPUT_v"', "<V>"],
];

const BASH: Case[] = [
  ["p $'\\t{{v}}\\'{{v}}\\t' $'\\{{v}}' {{v}}", "<\tV'V\t><\\V><V>"],
  ["cat <<< {{v}}\np '{{v}}'", "V\n<V>"],
  ["cat <(p {{v}}); a=({{v}} '{{v}}'); p \"${a[@]}\"", "<V><V><V>"],
  ['(( {{n}} << 1 )) && p "$((p {{v}}) | cat)"\np {{v}}', "<<V>><V>"],
  ['x=a{{v}}; [[ $x == a{{v}} && {{n}} -gt 1 ]] && p "${x/{{v}}/{{v}}}"', "<aV>"],
];

const INPUT = { v: NASTY, n: 41, empty: "", json: { a: [null] }, no: false, "odd key!": "odd", id: "not the node's" };

for (const [shell, cases] of [
  ["bash", [...POSIX, ...BASH]],
  ["dash", POSIX],
] as const) {
  const skip = spawnSync(shell, ["-c", ":"], { stdio: "ignore" }).status !== 0;
  for (const [text, output] of cases) {
    test(`${shell}: ${JSON.stringify(text)}`, { skip }, () => {
      assert.equal(run(shell, text, INPUT), output.split("V").join(NASTY));
    });
  }
}

test("only the values that the text uses are passed", () => {
  assert.deepEqual(
    bindPlaceholders("exit {{ exit_code }} {{ id }}", { input: { exit_code: 1, x: 2 }, shell: undefined }),
    {
      script: 'exit "${TEA_INPUT_exit_code}" "${TEA_NODE}"',
      variables: { TEA_INPUT_exit_code: "1" },
      fault: undefined,
    },
  );
});

test("each key has its own variable, which any program can read by name", () => {
  const keys = ["a-b", "a_b", "a.b", "a__2d_b", "a_-b", "a-_b", "a__b", "_", "__", "é", "🚀", "A_B"];
  const input = Object.fromEntries(keys.map((key) => [key, key]));
  const { variables } = bindPlaceholders(keys.map((key) => `{{${key}}}`).join(" "), { input, shell: "sh" });
  assert.deepEqual(Object.values(variables), keys);
  for (const name of Object.keys(variables)) assert.match(name, /^TEA_INPUT_\w+$/);
  assert.deepEqual(
    bindPlaceholders(Object.keys(variables).join(" "), { input, shell: "python3" }).variables,
    variables,
  );
});
