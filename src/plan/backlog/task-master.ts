// Reads the tasks.json of Task Master. Pure.

import { messageOf, type Source, TeaError } from "../../text/diagnostic.ts";
import { isMapping, type Mapping } from "../../text/formats/exact-json.ts";
import { someOf } from "../../text/printable.ts";
import { quoted } from "../faults.ts";
import { type BacklogItem, type StoryNeed, statusIn, sure } from "./item.ts";

const textOf = (value: unknown) => (typeof value === "string" || typeof value === "number" ? String(value).trim() : "");
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : textOf(value).split(",").filter(Boolean));

function parsed(source: Source): unknown {
  try {
    return JSON.parse(source.text);
  } catch (error) {
    const message = messageOf(error);
    const near = /\.\.\."(.*)"\.\.\./s.exec(message)?.[1];
    const offset = Number(
      /position (\d+)/.exec(message)?.[1] ??
        (near ? source.text.indexOf(near) + near.length / 2 : source.text.length - 1),
    );
    throw new TeaError(`This is no valid JSON: ${message.replace(/ in JSON at.*|, .*"/s, "")}`, {
      place: { source, offset: Math.max(0, Math.floor(offset)) },
    });
  }
}

function promptOf(task: Mapping, rank: string): string[] {
  const { title, description, details, testStrategy, subtasks } = task;
  const parts = listOf(subtasks)
    .filter(isMapping)
    .filter(({ status }) => statusIn(textOf(status)) !== "dropped");
  return [
    `${rank} ${textOf(title)}`,
    textOf(description),
    textOf(details),
    textOf(testStrategy) && `How to test it: ${textOf(testStrategy)}`,
    ...parts.flatMap((part) => promptOf(part, `## [${statusIn(textOf(part.status)) === "done" ? "x" : " "}]`)),
  ].filter(Boolean);
}

export function readTaskMaster(source: Source, tag: string | undefined): BacklogItem[] {
  const whole = parsed(source);
  const top = isMapping(whole) ? whole : {};
  const group = tag === undefined && Array.isArray(top.tasks) ? top : top[tag ?? "master"];
  if (!isMapping(group) || !Array.isArray(group.tasks)) {
    const tags = Object.entries(top).flatMap(([name, value]) =>
      isMapping(value) && Array.isArray(value.tasks) ? name : [],
    );
    const hint =
      tags.length > 0 ? `Give backlog_tag one of: ${someOf(tags, 10)}` : "It must be a tasks.json of Task Master.";
    throw new TeaError(`There are no tasks under the tag ${quoted(tag ?? "master")}`, {
      place: { source, offset: 0 },
      hint,
    });
  }
  let offset = Math.max(0, source.text.indexOf(`${JSON.stringify(tag ?? "master")}:`));
  return group.tasks.map((task: unknown, index): BacklogItem => {
    const [id, title] = isMapping(task) ? [textOf(task.id), textOf(task.title)] : [];
    // Only a little way ahead, or titles that are written with other escapes would take quadratic time.
    offset += Math.max(0, source.text.slice(offset, offset + 100_000).indexOf(JSON.stringify(title ?? task)));
    const place = { source, offset };
    if (!isMapping(task) || !id || !title)
      throw new TeaError(`Task ${index + 1} of the list has no id or no title`, { place });
    // `3.2` is a subtask of task 3.
    const owner = (need: unknown) => (textOf(need) || JSON.stringify(need)).replace(/^(\d+)\.\d+$/, "$1");
    const ofParts = listOf(task.subtasks)
      .filter(isMapping)
      .flatMap(({ dependencies }) => listOf(dependencies));
    const needs: StoryNeed[] = [
      ...listOf(task.dependencies)
        .filter((need) => textOf(need) === id || owner(need) !== id)
        .map((need) => sure(/^\d+\./.test(id) ? textOf(need) : owner(need))),
      ...ofParts
        .filter((need) => textOf(need).includes("."))
        .map((need) => ({ id: owner(need), kind: "unclear" }) as const),
    ];
    return {
      id,
      title,
      text: promptOf(task, "#").join("\n\n"),
      status: statusIn(textOf(task.status)),
      needs,
      place,
      isShared: true,
    };
  });
}
