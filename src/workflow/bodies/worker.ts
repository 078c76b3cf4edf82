// A Python or JavaScript process that runs bodies. Requests and replies are lines of JSON on descriptor 3,
// so nothing that a body prints or reads can disturb them.

import { join } from "node:path";
import { createInterface } from "node:readline";
import { Duplex } from "node:stream";
import * as z from "zod/mini";
import { exitCodeOf } from "../../system/child.ts";
import type { Environment } from "../../system/environment.ts";
import { TAGS_VARIABLE, tagsWith } from "../../system/process-tree.ts";
import { spawn } from "../../system/spawn.ts";
import {
  entriesOf,
  formatJson,
  hasOnlyTextKeys,
  isMapping,
  type Mapping,
  mappingOf,
  parseJson,
} from "../../text/exact-json.ts";
import { PythonObject } from "../python/stored.ts";

export type WorkerLanguage = "python" | "javascript";

/** What a template put into a body: its text, for a string literal, and its value, unless that is the text. */
export interface Inserted {
  readonly text: string;
  readonly value?: unknown;
}

export interface Request {
  readonly source: string;
  readonly isExpression: boolean;
  /** What each slot in Python source stands for. */
  readonly values: readonly Inserted[];
  /** Absent when the body is only to be compiled. */
  readonly scope?: { readonly state: Mapping; readonly variables: Mapping };
}

const replyShape = z.object({
  state: z.optional(z.record(z.string(), z.unknown())),
  /** Keys that a JavaScript body left alone. They keep what JavaScript cannot hold, such as a Python object. */
  untouched: z.optional(z.array(z.string())),
  result: z.optional(z.unknown()),
  error: z.optional(z.string()),
  exit: z.optional(z.number()),
  /** From 1, within the body. */
  line: z.optional(z.nullable(z.number())),
  /** The process is gone, and so no reply came. */
  died: z.optional(z.literal(true)),
});
export type Reply = z.infer<typeof replyShape>;

const PICKLE_KEY = "__tea_pickle__";

/** With a number and `_` after it, it stands for a template value in Python source. No user's text can guess it. */
export const SLOT_PREFIX = `_tea_${Math.random().toString(36).slice(2)}_`;

export const pythonProgram = ({ TEA_PYTHON }: Environment = process.env) => TEA_PYTHON || "python3";

const objectShape = z.object({
  [PICKLE_KEY]: z.string(),
  view: z.unknown(),
  type: z.string(),
  keys: z.optional(z.array(z.unknown())),
  text: z.optional(z.string()),
  repr: z.optional(z.string()),
  truth: z.optional(z.boolean()),
});

function pack(value: unknown): unknown {
  if (value instanceof PythonObject) return { [PICKLE_KEY]: value.pickle, view: value.view };
  if (!isMapping(value) || hasOnlyTextKeys(value)) return value;
  return { [PICKLE_KEY]: null, view: mappingOf(Object.entries(value)), keys: entriesOf(value).map(([key]) => key) };
}

function unpack(_: string, value: unknown): unknown {
  const object = isMapping(value) && PICKLE_KEY in value ? objectShape.safeParse(value).data : undefined;
  return object ? new PythonObject(object[PICKLE_KEY], object.view, object) : value;
}

export class Worker {
  private readonly channel: Duplex | undefined;
  private readonly ended: Promise<Reply>;
  private answer: ((reply: Reply | Promise<Reply>) => void) | undefined;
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

  send(request: Request): Promise<Reply> {
    if (this.hasEnded) return this.ended;
    this.channel?.write(`${formatJson(request, { replace: pack })}\n`);
    return new Promise((resolve) => {
      this.answer = resolve;
    });
  }

  async close(): Promise<void> {
    this.channel?.end();
    await this.ended;
  }

  private receive(line: string): void {
    const { answer } = this;
    this.answer = undefined;
    answer?.((async () => replyShape.parse(parseJson(line, line.includes(PICKLE_KEY) ? unpack : undefined)))());
  }
}
