// Every process and temp file of one workflow run, so that one call ends them all.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CHILD_GRACE_SECONDS, type ChildOptions, runChild } from "../system/processes/child.ts";
import type { Environment } from "../system/processes/environment.ts";
import { stopTree } from "../system/processes/process-tree.ts";
import { Worker, type WorkerLanguage } from "./bodies/worker.ts";

type Stream = "stdout" | "stderr";

export class Processes {
  readonly tag = `workflow-${process.pid}-${Date.now()}`;
  private readonly workers: Worker[] = [];
  private tempFolder: string | undefined;
  private tempFiles = 0;
  private isStopped = false;

  /** With `--stream`, what nodes print must stay out of stdout. Workers that print nowhere only check code. */
  constructor(
    private readonly printsTo: Stream | "nowhere",
    readonly environment: Environment = process.env,
  ) {}

  async use<T>(work: (processes: Processes) => Promise<T>): Promise<T> {
    try {
      return await work(this);
    } finally {
      await this.close();
    }
  }

  /** A worker runs one body at a time, so bodies that overlap get a process each. */
  worker(language: WorkerLanguage): Worker {
    this.requireRunning();
    const idle = this.workers.find((worker) => worker.language === language && worker.isIdle);
    const worker = idle ?? new Worker(language, this.tag, this.printsTo, this.environment);
    if (!idle) this.workers.push(worker);
    return worker;
  }

  /** Runs a program and collects its output. The streams in `echo` are also copied to stderr as they come. */
  async capture(command: readonly string[], options: Omit<ChildOptions, "tag">, echo: readonly Stream[]) {
    this.requireRunning();
    const chunks = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
    const onOutput = (chunk: Buffer, stream: Stream) => {
      chunks[stream].push(chunk);
      if (echo.includes(stream)) process.stderr.write(chunk);
    };
    const ending = await runChild(command, { ...options, tag: this.tag, onOutput });
    this.requireRunning();
    return { ending, stdout: Buffer.concat(chunks.stdout).toString(), stderr: Buffer.concat(chunks.stderr).toString() };
  }

  tempFile(text: string): string {
    this.tempFolder ??= mkdtempSync(join(tmpdir(), "tea-workflow-"));
    const path = join(this.tempFolder, String(++this.tempFiles));
    writeFileSync(path, text);
    return path;
  }

  requireRunning(): void {
    if (this.isStopped) throw new Error("The workflow was stopped");
  }

  /** Ends everything that the run started, whatever it is doing. */
  async stop(killNow?: AbortSignal): Promise<void> {
    this.isStopped = true;
    await stopTree({ tag: this.tag, root: process.pid }, { seconds: CHILD_GRACE_SECONDS, killNow });
  }

  /** Lets the workers end by themselves, so that they flush their files. What a body detached is left alone. */
  private async close(): Promise<void> {
    await Promise.all(this.workers.map((worker) => worker.close()));
    if (this.tempFolder) rmSync(this.tempFolder, { recursive: true, force: true });
  }
}
