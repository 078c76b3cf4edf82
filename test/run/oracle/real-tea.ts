// The built tea in tmux, for a series. Each job is a shell that says what it was given, and waits to be told its end.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { ndjson, until } from "../../rig.ts";

const JOB = `#!/bin/sh
printf '%s\\n' $$ "$TEA_MAILBOX" "$TEA_NODE" "$FLAVOUR" "$@" > "$RIG/draft-$$" && mv "$RIG/draft-$$" "$RIG/jobs/$$"
until [ -s "$TEA_MAILBOX/told" ]; do sleep 0.02; done
exit $(cat "$TEA_MAILBOX/told")`;

/** Also an orphan that has ended, until it is reaped. */
function isThere(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export class RealTea {
  /** A stop may reach a job before it has said anything. */
  canMissAStart = true;
  seen = new Set();
  said = [];

  /** `program` is the file of another build of tea. */
  constructor(rig, program) {
    Object.assign(this, { rig, program, folder: rig.cwd });
    rig.write("../bin/job", JOB, 0o755);
    rig.write("../jobs/.keep", "");
  }

  get isControlled() {
    return this.controller !== undefined && !this.controller.ended;
  }

  takeExitCode() {
    const code = this.controller?.ended?.code;
    this.controller = undefined;
    return code;
  }

  /** Resolves with whether it was accepted, once it has ended or has become the run's controller. */
  async command(words) {
    const { rig, program } = this;
    const command = program ? rig.spawn(process.execPath, [program, ...words]) : rig.start(words);
    this.said.push(command);
    command.done.then((ended) => Object.assign(command, { ended }));
    const controls = () => /^(Resuming run|Run) \w+ of plan\.dot: /m.test(command.stderr);
    await until(() => command.ended || controls(), `tea ${words.join(" ")}`);
    if (controls()) this.controller = command;
    if (words[0] === "cancel") await this.controller?.done;
    return controls() || command.ended.code !== 2;
  }

  async killController() {
    this.controller?.kill("SIGKILL");
    await this.controller?.done;
  }

  /** Jobs begin when they will. The series holds for any timing, so this only gives them a chance to. */
  async settle() {
    await pause(40);
    for (const name of readdirSync(this.rig.path("../jobs"))) {
      if (name.startsWith(".") || this.seen.has(name)) continue;
      this.seen.add(name);
      const [pid, mailbox, node, flavour, ...words] = this.rig.read(`../jobs/${name}`).trimEnd().split("\n");
      const end = (code, outputs) => {
        const lines = Object.entries(outputs).map((pair) => `${pair.join("=")}\n`);
        writeFileSync(`${mailbox}/output`, lines.join(""));
        writeFileSync(`${mailbox}/told`, `${code}\n`);
      };
      const serve = () => writeFileSync(`${mailbox}/serves`, "");
      this.onJob({
        node,
        flavour,
        words,
        end,
        serve,
        isAlive: () => !existsSync(`${mailbox}/exit`) && isThere(Number(pid)),
      });
    }
  }

  /** As the last summary would show it to a person. */
  status(id) {
    const runId = this.said.map(({ stderr }) => /[Rr]un (\w+) of plan/.exec(stderr)?.[1]).findLast(Boolean);
    const events = ndjson(readFileSync(this.rig.path(`.tea/runs/${runId}/journal.ndjson`), "utf8"));
    return events.findLast(({ type, node }) => type === "node_complete" && node === id)?.status;
  }

  story() {
    return this.said.map(({ child, stderr }) => `$ tea ${child.spawnargs.slice(2).join(" ")}\n${stderr}`).join("");
  }
}
