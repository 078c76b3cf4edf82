// Plays one of the oracle's series on the built tea, with kills among its edits, skips, retries and resumes.
import assert from "node:assert/strict";
import { sendSignal } from "../../../../src/system/processes/process-tree.ts";
import { oneOf } from "../../oracle/model.ts";
import { RealTea } from "../../oracle/real-tea.ts";
import { Series } from "../../oracle/series.ts";
import { killServer, killWindow } from "./tmux-kills.ts";

class SeriesWithKills extends Series {
  async killOne(kind, kill) {
    const run = oneOf(this.random, this.world.live);
    if (!run) return;
    this.world.tell(`${kind.toUpperCase()} ${run.id}`);
    this.world.lose(run);
    if (await kill(run.process)) this.count(kind);
  }

  async killServer() {
    const { live } = this.world;
    const isOutright = this.random() < 0.5;
    this.world.tell(`KILL SERVER${isOutright ? " outright" : ""}`);
    this.noteStop();
    for (const run of live) this.world.lose(run);
    if ((await killServer(this.tea.rig, isOutright)) && live.length > 0) this.count("kill tmux server");
  }

  async pressCtrlC() {
    if (!this.tea.isControlled) return;
    this.world.tell("CTRL-C");
    await this.stop(async () => {
      if (await this.tea.pressCtrlC()) this.count("Ctrl-C");
    });
  }

  /** Edits come oftenest, since there are five kinds of them. */
  someDeed() {
    const { edit, value, skip } = this.DEEDS;
    const killCommand = ({ pid }) => {
      sendSignal(pid, "SIGKILL");
      return true;
    };
    return oneOf(this.random, [
      ...Object.values(this.DEEDS),
      ...[edit, edit, edit, edit, value, value, skip],
      () => edit(() => this.model.editList()),
      () => this.killOne("kill command", killCommand),
      () => this.killOne("kill window", ({ window }) => killWindow(this.tea.rig, window)),
      () => this.killServer(),
      () => this.pressCtrlC(),
    ]);
  }

  /** `world.live` leaves out the jobs that were lost or told to end, and those must be gone too. */
  async cancel() {
    await super.cancel();
    this.tea.hearJobs();
    const left = this.world.trail.filter(({ process }) => process.isAlive()).map(({ id }) => id);
    assert.deepEqual(left, [], `a stopped job is left running: ${left}`);
  }
}

/** As `crashRun`. TEA_ORACLE_PROGRAM names another build of tea to run. */
export async function seriesRun(rig, { seed, rounds, count }) {
  const series = new SeriesWithKills(seed, new RealTea(rig, process.env.TEA_ORACLE_PROGRAM), count);
  try {
    await series.play(rounds);
    await rig.assertNothingLeft();
  } catch (cause) {
    rig.write("../story.txt", series.story());
    throw new Error(`seed ${seed}: ${cause.message}`, { cause });
  }
}
