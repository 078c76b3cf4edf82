// Someone who types the examples, in a repository where scripts stand in for npm, make and the agents.
import assert from "node:assert/strict";
import { until } from "../../rig.ts";
import { Project } from "../../task/project.ts";

const AGENT = `cat > /dev/null
case "$*" in *dontAsk* | *read-only*) ;; *) echo "$TEA_STEP" >> "$TEA_NODE-$TEA_STEP.txt" ;; esac
echo "$TEA_NODE" >> "$RIG/ran"
while [ -e "$RIG/hold-$TEA_NODE" ]; do sleep 0.02; done
if [ "$TEA_STEP" = review ]; then echo VERDICT: approve; else echo Done.; fi`;

const STAND_INS = {
  claude: AGENT,
  codex: AGENT,
  opencode: AGENT,
  // A test that was just written fails until there is an implementation.
  npm: 'set -- *-write?test.txt; [ ! -e "$1" ] || ls *-implement.txt',
  make: "true",
  browser: "true",
  "notify-send": 'echo "$2" >> "$RIG/notices"',
  "tea-python": 'touch "$RIG/tea-python-ran"; exec tea "$@"',
};

/** What differs from run to run, as a page shows it and as a pattern. */
const VARYING = [
  [/\b(?=[a-z]*\d)[a-z\d]{12}\b/g, "\\w{12}"],
  [/(?<=--run |_\d_)[a-z\d]{4}\b/g, "\\w{4}"],
  [/\b\d+(\\\.\d)?[sm]\b */g, "[\\d.ms]+ *"],
  [/(?<=pid |\\\.1:)\d+/g, "\\d+"],
];

/** `…` stands for any lines, or for the rest of a line. The widths of columns do not count. */
export function patternOf(shown) {
  const lines = shown.split("\n").slice(0, -1);
  const patterns = lines.map((line) => {
    if (line === "…") return "(?:.*\\n)*";
    const literal = line.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace("…", ".*");
    const varying = VARYING.reduce((text, [example, pattern]) => text.replace(example, pattern), literal);
    return `${varying.replace(/ {2,}/g, " +")}\\n`;
  });
  return new RegExp(`^${patterns.join("")}$`);
}

/** The commands of a `console` block, each with the output that it shows. */
export const exchangesIn = (text) =>
  [...text.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)].map(([, command, shown]) => ({ command, shown }));

export function shell(rig, text) {
  return rig.spawn("bash", ["-ec", `exec 2>&1\n${text}`]).done;
}

/** Types a `console` block. A command must exit 0, unless the next one shows its exit code. */
export async function replay(rig, text) {
  const exchanges = exchangesIn(text);
  const pids = new Map();
  let ended = { code: 0, stdout: "" };
  for (const [index, { command, shown }] of exchanges.entries()) {
    if (command === "echo $?") {
      assert.equal(`${ended.code}\n`, shown);
      continue;
    }
    const pattern = patternOf(shown);
    const typed = command.replace(/\d+/g, (number) => pids.get(number) ?? number);
    const type = async () => {
      ended = await shell(rig, typed);
      return pattern.test(ended.stdout);
    };
    // A person is slower than a run in the background.
    if (command === "tea status") await until(type, `tea status to show:\n${shown}`);
    else assert.ok(await type(), `$ ${command}\n${ended.stdout}\nThe page shows:\n${shown}`);
    if (exchanges[index + 1]?.command !== "echo $?") assert.equal(ended.code, 0, command);
    const pid = /pid (\d+)/.exec(shown)?.[1];
    if (pid) pids.set(pid, /pid (\d+)/.exec(ended.stdout)[1]);
  }
}

export class Reader extends Project {
  constructor(t) {
    super(t);
    for (const [name, script] of Object.entries(STAND_INS)) this.script(`../bin/${name}`, script);
    this.env.BROWSER = "browser";
  }

  script(name, text) {
    this.write(name, `#!/bin/sh\n${text}\n`, 0o755);
  }

  /** Shell text that must succeed without a warning. Resolves with all that it printed. */
  async type(text) {
    const { code, stdout } = await shell(this, text);
    assert.equal(code, 0, `${text}\n${stdout}`);
    assert.doesNotMatch(stdout, /warning/);
    return stdout;
  }

  /** Types a block line by line. A line that starts with a key of `special` is left to that function. */
  async follow(text, special) {
    const unused = new Set(Object.keys(special));
    for (const line of text.trimEnd().split("\n")) {
      const start = Object.keys(special).find((each) => line.startsWith(each));
      unused.delete(start);
      await (start ? special[start](line) : this.type(line));
    }
    assert.deepEqual([...unused], []);
  }

  /** Types a line in a terminal, and resolves with that terminal once it shows the pattern. */
  async see(line, pattern) {
    const terminal = this.terminal({ columns: 120, rows: 40 });
    terminal.type(line);
    await terminal.shows(pattern);
    return terminal;
  }
}
