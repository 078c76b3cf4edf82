// How a request reaches a run's controller, and its reply comes back: as files in the run's folder.

import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { watchFolder } from "../system/files/folder-watch.ts";
import { isDiskFull, unlessMissing } from "../system/system-error.ts";

/** An accepted request is recorded, so no crash loses it. A refused one has changed nothing. */
export type Reply =
  | { readonly isAccepted: true }
  | { readonly isAccepted: false; readonly reason: string; readonly hint?: string | undefined };

export const ACCEPTED: Reply = { isAccepted: true };

export const refused = (reason: string, hint?: string): Reply => ({ isAccepted: false, reason, hint });

interface Postbox {
  readonly requests: string;
}

const POLL_MS = 1000;
const REQUEST_FILE = /^steer-(.+)$/;

const replyFile = ({ requests }: Postbox, id: string) => join(requests, `reply-${id}`);
const namesIn = ({ requests }: Postbox) => unlessMissing(() => readdirSync(requests)) ?? [];

function writeWhole({ requests }: Postbox, path: string, text: string): void {
  const draft = join(requests, `draft-${process.pid}`);
  mkdirSync(requests, { recursive: true });
  writeFileSync(draft, text);
  renameSync(draft, path);
}

export class PostedRequest {
  private readonly file: string;

  constructor(
    private readonly folder: Postbox,
    request: object,
    private readonly id: string,
  ) {
    this.file = join(folder.requests, `steer-${id}`);
    writeWhole(folder, this.file, JSON.stringify({ request }));
  }

  /** It is gone without a reply: a new controller has dropped it, or the disk had no room for the reply. */
  get isLost(): boolean {
    return !existsSync(this.file) && !this.reply();
  }

  /** Undefined until a controller has taken it. */
  reply(): Reply | undefined {
    // A reply is written before its request goes. Read in the other order, a refusal could pass for silence.
    if (existsSync(this.file)) return undefined;
    const text = unlessMissing(() => readFileSync(replyFile(this.folder, this.id), "utf8"));
    return text ? JSON.parse(text) : undefined;
  }

  remove(): void {
    for (const file of [this.file, replyFile(this.folder, this.id)]) rmSync(file, { force: true });
  }
}

/** A request that an earlier controller never took is not for this one. Whoever still waits asks again. */
export function dropRequests(folder: Postbox): void {
  for (const name of namesIn(folder)) if (REQUEST_FILE.test(name)) rmSync(join(folder.requests, name), { force: true });
}

/** Returns the function that stops listening. */
export function listenForRequests<Request>(
  folder: Postbox,
  shape: () => { safeParse(value: unknown): { data?: Request } },
  handle: (request: Request, id: string) => Promise<Reply | undefined>,
): () => void {
  const taken = new Set<string>();
  const answer = async (file: string, id: string) => {
    const content = unlessMissing(() => readFileSync(file, "utf8"));
    if (content === undefined) return;
    taken.add(id);
    const request = shape().safeParse(JSON.parse(content).request).data;
    const reply = request ? await handle(request, id) : refused("The run's controller is another version of tea");
    if (!reply) return;
    try {
      writeWhole(folder, replyFile(folder, id), JSON.stringify(reply));
    } catch (error) {
      // The sender sees in the journal what came of it.
      if (!isDiskFull(error)) throw error;
    }
    rmSync(file, { force: true });
    taken.delete(id);
  };
  const take = () => {
    for (const name of namesIn(folder)) {
      const id = REQUEST_FILE.exec(name)?.[1];
      if (id !== undefined && !taken.has(id)) void answer(join(folder.requests, name), id);
    }
  };
  mkdirSync(folder.requests, { recursive: true });
  take();
  return watchFolder(folder.requests, POLL_MS, take);
}
