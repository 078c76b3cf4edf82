import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { findProgram } from "../../src/system/processes/find-program.ts";
import { Rig } from "../rig.ts";

/** Only these are on PATH, so that no agent of the machine's is run. */
function machine(t, scripts, real = ["tmux", "git"]) {
  const rig = new Rig(t);
  const bin = dirname(rig.write("only/keep", ""));
  symlinkSync(process.execPath, join(bin, "node"));
  for (const name of real) symlinkSync(findProgram(name), join(bin, name));
  for (const [name, script] of Object.entries(scripts)) rig.write(`only/${name}`, `#!/bin/sh\n${script}\n`, 0o755);
  return { rig, doctor: (...words) => rig.tea(["doctor", ...words], { env: { PATH: bin, CODEX_API_KEY: "" } }) };
}

test("doctor warns of an old agent that is not logged in, and fails on one that a plan lacks", async (t) => {
  const { rig, doctor } = machine(t, { codex: '[ "$1" = --version ] && echo codex-cli 0.99.0' });
  const alone = await doctor();
  assert.equal(alone.code, 0, alone.stderr);
  assert.match(alone.stdout, /^ok +tmux .*\nok +git version .*\nok +codex 0\.99\.0 may change files/);
  assert.match(alone.stdout, /warning +codex is older than[\s\S]*warning +codex is not logged in\n +To log in/);
  const plan = rig.write("plan.dot", "digraph { a [agent=codex, fallback=gemini, prompt=p, permissions=read] }");
  const planned = await doctor(plan);
  assert.equal(planned.code, 1, planned.stderr);
  assert.match(planned.stdout, /may only read[\s\S]*fault +gemini was not found on PATH\n +Install it with/);
  assert.equal((await doctor(rig.write("bad.dot", "digraph {"))).code, 2);
});

test("doctor names every fault", async (t) => {
  const { code, stdout } = await machine(t, { gemini: "echo broken >&2; exit 1" }, []).doctor();
  assert.equal(code, 1);
  assert.match(stdout, /fault +tmux was not found[\s\S]*warning +.*git[\s\S]*fault +gemini does not run: broken/);
});
