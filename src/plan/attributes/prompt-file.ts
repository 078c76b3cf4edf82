// Reads a node's `prompt_file`. From then on, its text is the node's `prompt`.

import { existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { digestOf } from "../../system/files/replace-file.ts";
import { readSourceFile } from "../../system/files/text-file.ts";
import { TeaError } from "../../text/diagnostic.ts";
import { attributeOf, type DotNode } from "../dot/graph.ts";
import { type FaultList, quoted } from "../faults.ts";
import { itemNamesIn } from "../foreach/axes.ts";
import { usesNames } from "../foreach/instances.ts";
import { MAX_PROMPT_BYTES } from "../limits.ts";
import { fillPlaceholders } from "../placeholders/placeholders.ts";
import type { PlanNode, ReadOptions } from "../plan.ts";
import type { Work } from "./table.ts";

export function readPromptFile(path: string): string {
  const text = readSourceFile(path, MAX_PROMPT_BYTES).text.trimEnd();
  if (text === "") throw new TeaError(`${path} is empty`, { hint: "Write the task in it." });
  return text;
}

/** Stories come from the checkout, where a person edits them, unless a run has written them on its own branch. */
export const isWrittenSince = (path: string, time: number) =>
  (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) > time;

/** The same for a file's text in git, and for the prompt that is read from it. */
export const promptDigest = (text: string) => digestOf(text.replace(/^\uFEFF|\r/g, "").trim());

/**
 * A story whose boxes its agent has ticked is the same story. `rewrites` has the digests of what tea's own merges have made
 * of each text.
 */
export function withPromptAsBefore(node: PlanNode, before: Work | undefined, rewrites: ReadonlyMap<string, string>) {
  if (node.marker || node.work.prompt_file === undefined || before?.prompt === undefined) return node;
  const versions = new Set([promptDigest(before.prompt)]);
  for (const version of versions) versions.add(rewrites.get(version) ?? version);
  const isSame = versions.has(promptDigest(node.work.prompt ?? ""));
  return isSame ? { ...node, work: { ...node.work, prompt: before.prompt } } : node;
}

/** It also gives `node` that attribute, so that placeholders are checked as in any prompt. */
export function withPromptFile(
  node: DotNode,
  label: string,
  work: Work,
  options: ReadOptions,
  faults: FaultList,
): Work {
  const [file, prompt] = [attributeOf(node, "prompt_file"), attributeOf(node, "prompt")];
  if (!file) return work;
  if (prompt) {
    const [ownsFile, ownsPrompt] = [node.own.has(file.name), node.own.has(prompt.name)];
    if (ownsFile && ownsPrompt)
      faults.error({
        message: `${quoted(node.id)} has both prompt and prompt_file`,
        offset: file.offset,
        hint: "Keep one of them.",
      });
    // Of two defaults, the later one counts.
    if (ownsPrompt || (!ownsFile && prompt.offset > file.offset)) return { ...work, prompt_file: undefined };
  }
  // Each instance reads its own.
  if (usesNames(file.value, itemNamesIn(work.foreach))) return { ...work, prompt: file.value };
  const name = fillPlaceholders(file.value.trim(), { input: options.input }, { id: node.id, label }).script;
  const inFolder = resolve(options.directory ?? ".", work.cwd ?? ".", name);
  const besidePlan = resolve(dirname(faults.source.name), name);
  const found = [inFolder, besidePlan].find(existsSync);
  // An ancestor may write it on the run's branch. Until the node starts, its name stands for it.
  if (!found && options.into !== undefined && node.needs.size > 0) return { ...work, prompt: name };
  try {
    const value = readPromptFile(found ?? inFolder);
    node.own.set("prompt", { ...file, name: "prompt", value });
    return { ...work, prompt: value };
  } catch (error) {
    if (!(error instanceof TeaError)) throw error;
    faults[options.missingWork]({
      message: `The prompt_file of ${quoted(node.id)} cannot be used. ${error.message}`,
      offset: file.valueOffset,
      hint: "Name a file of UTF-8 text, from the node's folder or from the plan's. It is read before anything runs.",
    });
    // Else the node would also be reported as having no step.
    return { ...work, prompt: name };
  }
}
