// Tells whether a signal went to this whole process group, as Ctrl-C does, before tea's own handler has heard of it.
// Any of Node's threads may take a signal. If that thread is then held up, tea sees the end of a child first, and
// would believe a child that answered Ctrl-C with exit 0. `cat` has one thread: once signalled, it echoes nothing more.
import { spawn } from "./spawn.ts";

export class SignalWitness {
  private readonly cat = spawn("/bin/cat", [], { stderr: "ignore", buffer: false, cwd: "/" });
  private readonly ended = this.cat.then(() => true);

  constructor() {
    this.cat.stdin.on("error", () => undefined);
  }

  wasSignalled(): Promise<boolean> {
    const echoed = new Promise<boolean>((resolve) => this.cat.stdout.once("data", () => resolve(false)));
    this.cat.stdin.write("\n");
    return Promise.race([echoed, this.ended]);
  }

  dismiss(): void {
    this.cat.stdin.end();
  }
}
