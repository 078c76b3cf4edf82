// What other tea commands ask of a run's controller: files in the run's folder.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { watchFolder } from "../../system/folder-watch.ts";
import { unlessMissing } from "../../system/system-error.ts";
import type { RunFolder } from "../store/run-folder.ts";

const POLL_MS = 1000;
const CANCEL_RUN = "cancel-run";
const CANCEL_NODE = "cancel-node";

export function requestCancel({ requests }: RunFolder, node: string | undefined): void {
  const draft = join(requests, `draft-${process.pid}`);
  mkdirSync(requests, { recursive: true });
  writeFileSync(draft, node ?? "");
  renameSync(draft, join(requests, `${node === undefined ? CANCEL_RUN : CANCEL_NODE}-${process.pid}`));
}

/** A request that an earlier controller never took is not for this one. Whoever still waits asks again. */
export function dropRequests({ requests }: RunFolder): void {
  for (const name of unlessMissing(() => readdirSync(requests)) ?? []) {
    if (name.startsWith("cancel")) rmSync(join(requests, name), { force: true });
  }
}

/** Returns the function that stops listening. */
export function listenForRequests({ requests }: RunFolder, onCancel: (node: string | undefined) => void): () => void {
  const take = () => {
    for (const name of (unlessMissing(() => readdirSync(requests)) ?? []).filter((each) => each.startsWith("cancel"))) {
      const node = readFileSync(join(requests, name), "utf8");
      rmSync(join(requests, name));
      onCancel(name.startsWith(CANCEL_NODE) ? node : undefined);
    }
  };
  mkdirSync(requests, { recursive: true });
  take();
  return watchFolder(requests, POLL_MS, take);
}
