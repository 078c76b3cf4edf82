// A Python or JavaScript process that runs bodies. Requests and replies are lines of JSON on descriptor 3,
// so nothing that a body prints or reads can disturb them.

import { join } from "node:path";
import { createInterface } from "node:readline";
import { Duplex } from "node:stream";
import { exitCodeOf } from "../../system/processes/child.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { TAGS_VARIABLE, tagsWith } from "../../system/processes/process-tree.ts";
import { spawn } from "../../system/processes/spawn.ts";
import { Exchange, type Request, type WorkerReply } from "./messages.ts";

export type WorkerLanguage = "python" | "javascript";

/** With a number and `_` after it, it stands for a template value in Python source. No user's text can guess it. */
export const SLOT_PREFIX = `_tea_${Math.random().toString(36).slice(2)}_`;

export const pythonProgram = ({ TEA_PYTHON }: Environment = process.env) => TEA_PYTHON || "python3";

export class Worker {
  private readonly channel: Duplex | undefined;
  private readonly ended: Promise<WorkerReply>;
  private answer: ((reply: WorkerReply | Promise<WorkerReply>) => void) | undefined;
  private exchange: Exchange | undefined;
  private hasEnded = false;

  constructor(
    readonly language: WorkerLanguage,
    tag: string,
    printsTo: "stdout" | "stderr" | "nowhere",
    environment: Environment,
  ) {
    // The build puts both workers beside the bundle.
    const [program, ...args] =
      language === "python"
        ? [pythonProgram(environment), "-u", join(__dirname, "worker.py"), SLOT_PREFIX]
        : [process.execPath, join(__dirname, "worker.cjs")];
    const child = spawn(program ?? "", args, {
      env: { ...environment, [TAGS_VARIABLE]: tagsWith(tag, environment) },
      extendEnv: false,
      // That takes signal handlers, and a worker that only checks ends by itself when its channel closes.
      cleanup: printsTo !== "nowhere",
      stdio:
        printsTo === "nowhere"
          ? ["ignore", "ignore", "ignore", "pipe"]
          : ["inherit", printsTo === "stdout" ? "inherit" : 2, "inherit", "pipe"],
      buffer: false,
    });
    const channel: unknown = child.stdio?.[3];
    this.channel =
      child.pid !== undefined && channel instanceof Duplex ? channel.on("error", () => undefined) : undefined;
    this.ended = new Promise((resolve) => {
      const end = (error: string) => {
        this.hasEnded = true;
        this.channel?.destroy();
        this.answer?.({ error, died: true });
        resolve({ error, died: true });
      };
      if (!this.channel) end(`${program} cannot be started`);
      else
        child.once("exit", (...ending) =>
          end(`${program} ended with exit code ${exitCodeOf(...ending)} before the body did`),
        );
    });
    if (this.channel)
      createInterface({ input: this.channel })
        .on("line", (line) => this.receive(line))
        .on("error", () => undefined);
  }

  get isIdle(): boolean {
    return !this.answer && !this.hasEnded;
  }

  send(request: Request): Promise<WorkerReply> {
    if (this.hasEnded) return this.ended;
    const exchange = new Exchange(request);
    const pieces = exchange.encode();
    this.exchange = exchange;
    this.channel?.cork();
    for (const piece of pieces) this.channel?.write(piece);
    this.channel?.uncork();
    return new Promise((resolve) => {
      this.answer = resolve;
    });
  }

  async close(): Promise<void> {
    this.channel?.end();
    await this.ended;
  }

  private receive(line: string): void {
    const { answer, exchange } = this;
    this.answer = undefined;
    if (exchange) answer?.((async () => exchange.decode(line))());
  }
}
