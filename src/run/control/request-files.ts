// How a request reaches a run's controller, and its reply comes back: as files in the run's folder.
// A cancel keeps the file name and content of the first release, whose controllers may still be running.

import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { watchFolder } from "../../system/folder-watch.ts";
import { isDiskFull, unlessMissing } from "../../system/system-error.ts";
import type { RunFolder } from "../store/run-folder.ts";
import type { CancelRequest, Reply } from "./requests.ts";
import { ACCEPTED } from "./requests.ts";

const POLL_MS = 1000;
const REQUEST_FILE = /^cancel-(run|node)-(.+)$/;

let sent = 0;

const replyFile = ({ requests }: RunFolder, id: string) => join(requests, `reply-${id}`);
const namesIn = ({ requests }: RunFolder) => unlessMissing(() => readdirSync(requests)) ?? [];

function writeWhole({ requests }: RunFolder, path: string, text: string): void {
  const draft = join(requests, `draft-${process.pid}`);
  mkdirSync(requests, { recursive: true });
  writeFileSync(draft, text);
  renameSync(draft, path);
}

export class PostedRequest {
  private readonly id = `${process.pid}-${++sent}`;
  private readonly file: string;

  constructor(
    private readonly folder: RunFolder,
    { node }: CancelRequest,
  ) {
    this.file = join(folder.requests, `cancel-${node === undefined ? "run" : "node"}-${this.id}`);
    writeWhole(folder, this.file, node ?? "");
  }

  /** Undefined until a controller has taken it. One of the first release takes it without a word. */
  reply(): Reply | undefined {
    // A reply is written before its request goes. Read in the other order, a refusal could pass for silence.
    if (existsSync(this.file)) return undefined;
    const text = unlessMissing(() => readFileSync(replyFile(this.folder, this.id), "utf8"));
    return text ? JSON.parse(text) : ACCEPTED;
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
  handle: (request: CancelRequest) => Reply | undefined,
): () => void {
  const take = () => {
    for (const name of namesIn(folder)) {
      const [, subject, id] = REQUEST_FILE.exec(name) ?? [];
      const file = join(folder.requests, name);
      const node = id && unlessMissing(() => readFileSync(file, "utf8"));
      if (id === undefined || node === undefined) continue;
      const reply = handle({ type: "cancel", node: subject === "node" ? node : undefined });
      if (!reply) return;
      try {
        writeWhole(folder, replyFile(folder, id), JSON.stringify(reply));
      } catch (error) {
        // The sender then takes it as accepted, and sees in the journal what came of it.
        if (!isDiskFull(error)) throw error;
      }
      rmSync(file, { force: true });
    }
  };
  mkdirSync(folder.requests, { recursive: true });
  take();
  return watchFolder(folder.requests, POLL_MS, take);
}
