// How a request reaches a run's controller, and its reply comes back: as files in the run's folder.
// A cancel keeps the file name and content of the first release, whose controllers may still be running.

import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { watchFolder } from "../../../system/files/folder-watch.ts";
import { isDiskFull, unlessMissing } from "../../../system/system-error.ts";
import type { RunFolder } from "../../store/run-folder.ts";
import type { ControllerRequest, Reply } from "./requests.ts";
import { ACCEPTED, refused, steeringShape } from "./requests.ts";

const POLL_MS = 1000;
const REQUEST_FILE = /^(cancel-run|cancel-node|steer)-(.+)$/;

function fileOf(request: ControllerRequest): { kind: string; content: string } {
  if (request.type !== "cancel") return { kind: "steer", content: JSON.stringify(request) };
  return { kind: request.node === undefined ? "cancel-run" : "cancel-node", content: request.node ?? "" };
}

/** Undefined for what a newer tea asks. */
function requestIn(kind: string | undefined, content: string): ControllerRequest | undefined {
  if (kind === "steer") return steeringShape.safeParse(JSON.parse(content)).data;
  return { type: "cancel", node: kind === "cancel-node" ? content : undefined };
}

const replyFile = ({ requests }: RunFolder, id: string) => join(requests, `reply-${id}`);
const namesIn = ({ requests }: RunFolder) => unlessMissing(() => readdirSync(requests)) ?? [];

function writeWhole({ requests }: RunFolder, path: string, text: string): void {
  const draft = join(requests, `draft-${process.pid}`);
  mkdirSync(requests, { recursive: true });
  writeFileSync(draft, text);
  renameSync(draft, path);
}

export class PostedRequest {
  private readonly file: string;

  constructor(
    private readonly folder: RunFolder,
    private readonly request: ControllerRequest,
    private readonly id: string,
  ) {
    const { kind, content } = fileOf(request);
    this.file = join(folder.requests, `${kind}-${id}`);
    writeWhole(folder, this.file, content);
  }

  /** It is gone without a reply: a new controller has dropped it, or the disk had no room for the reply. */
  get isLost(): boolean {
    return !existsSync(this.file) && !this.reply();
  }

  /** Undefined until a controller has taken it. One of the first release takes it without a word. */
  reply(): Reply | undefined {
    // A reply is written before its request goes. Read in the other order, a refusal could pass for silence.
    if (existsSync(this.file)) return undefined;
    const text = unlessMissing(() => readFileSync(replyFile(this.folder, this.id), "utf8"));
    return text ? JSON.parse(text) : this.request.type === "cancel" ? ACCEPTED : undefined;
  }

  remove(): void {
    for (const file of [this.file, replyFile(this.folder, this.id)]) rmSync(file, { force: true });
  }
}

/** A request that an earlier controller never took is not for this one. Whoever still waits asks again. */
export function dropRequests(folder: RunFolder): void {
  for (const name of namesIn(folder)) if (REQUEST_FILE.test(name)) rmSync(join(folder.requests, name), { force: true });
}

/** Returns the function that stops listening. */
export function listenForRequests(
  folder: RunFolder,
  handle: (request: ControllerRequest, id: string) => Reply | undefined,
): () => void {
  const take = () => {
    for (const name of namesIn(folder)) {
      const [, kind, id] = REQUEST_FILE.exec(name) ?? [];
      const file = join(folder.requests, name);
      const content = id && unlessMissing(() => readFileSync(file, "utf8"));
      if (id === undefined || content === undefined) continue;
      const request = requestIn(kind, content);
      const reply = request ? handle(request, id) : refused("The run's controller is an older tea, and cannot do that");
      if (!reply) return;
      try {
        writeWhole(folder, replyFile(folder, id), JSON.stringify(reply));
      } catch (error) {
        // The sender sees in the journal what came of it.
        if (!isDiskFull(error)) throw error;
      }
      rmSync(file, { force: true });
    }
  };
  mkdirSync(folder.requests, { recursive: true });
  take();
  return watchFolder(folder.requests, POLL_MS, take);
}
