// A task's changes, file by file.

import { useMemo, useState } from "preact/hooks";
import type { FileDiff } from "../protocol.ts";

const MOST_LINES_OPEN = { ofAFile: 400, inAll: 2000 };
const KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk" };

function Lines({ lines }: { lines: readonly string[] }) {
  let [before, after] = [0, 0];
  return (
    <div class="lines">
      {lines.map((line, place) => {
        const kind = KINDS[line.charAt(0)];
        const start = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
        if (start) [before, after] = [Number(start[1]), Number(start[2])];
        return (
          <div key={place} class={kind}>
            <i>{kind === undefined || kind === "removed" ? before++ : ""}</i>
            <i>{kind === undefined || kind === "added" ? after++ : ""}</i>
            <code>{line}</code>
          </div>
        );
      })}
    </div>
  );
}

function File({ file, startsOpen }: { file: FileDiff; startsOpen: boolean }) {
  const [isOpen, setOpen] = useState(startsOpen);
  const lines = useMemo(() => isOpen && <Lines lines={file.lines} />, [file, isOpen]);
  return (
    <details class="file" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <code>{file.path}</code> <small>{file.change}</small>{" "}
        {file.added + file.removed > 0 && (
          <>
            <ins>+{file.added}</ins> <del>−{file.removed}</del>
          </>
        )}
      </summary>
      {lines}
      {file.leftOut > 0 && (
        <p class="notice waiting">{file.leftOut} more lines are left out here. tea diff prints them all.</p>
      )}
    </details>
  );
}

export function Diff({ files }: { files: readonly FileDiff[] | undefined }) {
  if (!files?.length) return <p class="empty">{files ? "It has changed nothing." : "It has no changes on record."}</p>;
  const total = (kind: "added" | "removed") => files.reduce((sum, file) => sum + file[kind], 0);
  let room = MOST_LINES_OPEN.inAll;
  return (
    <>
      <p>
        {files.length} {files.length === 1 ? "file" : "files"} changed: <ins>+{total("added")}</ins>{" "}
        <del>−{total("removed")}</del>
      </p>
      {files.map((file) => {
        const startsOpen = file.lines.length <= Math.min(room, MOST_LINES_OPEN.ofAFile);
        room -= startsOpen ? file.lines.length : 0;
        return <File key={`${file.path} ${file.change}`} file={file} startsOpen={startsOpen} />;
      })}
    </>
  );
}
