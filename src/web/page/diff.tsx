// A task's changes, file by file.

import { useEffect, useMemo, useState } from "preact/hooks";
import type { NodeRow } from "../../view/page/model.ts";
import { type Changes, type FileDiff, PATHS } from "../protocol.ts";
import { noteSeen } from "./answers.tsx";
import { connection } from "./connection.ts";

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

function File({ file, startsOpen, isEdited }: { file: FileDiff; startsOpen: boolean; isEdited: boolean }) {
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
        {isEdited && <span class="badge waiting">edited</span>}
      </summary>
      {lines}
      {file.leftOut > 0 && (
        <p class="notice waiting">{file.leftOut} more lines are left out here. tea diff prints them all.</p>
      )}
    </details>
  );
}

function Files({ files, edited = [] }: { files: Changes["files"]; edited?: readonly string[] }) {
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
        return (
          <File
            key={`${file.path} ${file.change}`}
            file={file}
            startsOpen={startsOpen}
            isEdited={edited.includes(file.path)}
          />
        );
      })}
    </>
  );
}

/** While a person decides on them, an edit must not slip in unnoticed. */
export function Diff({ files, isAsked }: { files: Changes["files"]; isAsked: boolean }) {
  const textsOf = (some: Changes["files"]) => new Map(some?.map((file) => [file.path, JSON.stringify(file)]));
  const [first] = useState(() => textsOf(files));
  const edited = useMemo(() => {
    const now = isAsked ? textsOf(files) : first;
    return [...new Set([...first.keys(), ...now.keys()])].filter((path) => first.get(path) !== now.get(path));
  }, [files, isAsked]);
  return (
    <>
      {edited.length > 0 && (
        <p class="notice waiting edited" role="alert">
          Edited since you opened this: {edited.join(", ")}
        </p>
      )}
      <Files files={files} edited={edited} />
    </>
  );
}

/** A story's changes, which are fetched when they are opened. */
export function StoryChanges({ run, row }: { run: string; row: NodeRow }) {
  const [isOpen, setOpen] = useState(false);
  const [changes, setChanges] = useState<Changes | "loading" | "lost">("loading");
  useEffect(() => {
    let isWanted = isOpen;
    const take = (told: Changes | undefined) => {
      if (!isWanted) return;
      if (told) noteSeen(run, row, told.candidate);
      setChanges(told ?? "lost");
      connection.onChange();
    };
    setChanges("loading");
    if (isOpen) void connection.ask<Changes>(PATHS.diff, { run, node: row.id }).then(take);
    return () => {
      isWanted = false;
    };
  }, [isOpen, row.moment]);
  return (
    <details class="changes" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>Changes</summary>
      {typeof changes === "string" ? (
        <p>{changes === "lost" ? "They could not be fetched." : "Loading…"}</p>
      ) : (
        <Files files={changes.files} />
      )}
    </details>
  );
}
