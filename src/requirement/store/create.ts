// Starts a requirement, afresh or from a failed one. Its folder appears whole or not at all.
import { cpSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { TeaError } from "../../text/diagnostic.ts";
import { editYaml } from "../../text/formats/yaml-edit.ts";
import { readHooks } from "../hooks.ts";
import { type Level, pathOf } from "../machine.ts";
import { TEMPLATES } from "./documents.ts";
import { workflowFolder } from "./find.ts";
import { stageRecord } from "./history.ts";
import { positionOf, type RequirementRecord, timestamp } from "./record.ts";
import { loadRequirement, lockIn, type Requirement, STATE_FILE } from "./store.ts";

export interface NewRequirement {
  readonly name: string | undefined;
  readonly type?: string | undefined;
  readonly level?: Level | undefined;
  readonly test?: string | undefined;
}

const LONGEST_SLUG = 50;
const NOT_INHERITED = [STATE_FILE, ".lock", "hooks.log", "report.md"];

function slugOf(text: string): string {
  const words =
    text
      .normalize()
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}_]+/gu) ?? [];
  return [...words.join("-")].slice(0, LONGEST_SLUG).join("") || "requirement";
}

function nextId(root: string, type: string, name: string): string {
  const now = new Date();
  const date = String(now.getFullYear() * 10_000 + (now.getMonth() + 1) * 100 + now.getDate());
  const numbers = readdirSync(workflowFolder(root)).map((each) =>
    Number(new RegExp(`^${date}_(\\d+)_`).exec(each)?.[1] ?? 0),
  );
  return `${date}_${String(Math.max(0, ...numbers) + 1).padStart(3, "0")}_${slugOf(type)}_${slugOf(name)}`;
}

function checkHeir({ record }: Requirement, { level }: NewRequirement): void {
  if (record.status !== "FAILED")
    throw new TeaError(`--from takes a failed requirement, and ${record.id} is ${record.status}`);
  // Another level's path has guards that this one never passed.
  if (level && level !== record.level)
    throw new TeaError(`A requirement that starts from ${record.id} keeps its level, ${record.level}`);
}

function recordFor(
  root: string,
  draft: string,
  wish: NewRequirement,
  old: RequirementRecord | undefined,
): RequirementRecord {
  const now = timestamp();
  const name = wish.name ?? old?.name ?? old?.id.replace(/^\d+_\d+_[a-z]+_/, "") ?? "";
  const type = wish.type ?? old?.type ?? /^\d+_\d+_([a-z]+)_/.exec(old?.id ?? "")?.[1] ?? "feature";
  const level = wish.level ?? old?.level ?? "L2";
  const status = old ? positionOf(old).stage : "INIT";
  const passed = pathOf(level).slice(0, pathOf(level).indexOf(status));
  return {
    id: nextId(root, type, name),
    name,
    type,
    level,
    status,
    previous_status: passed.at(-1),
    test: wish.test ?? old?.test,
    started_from: old?.id,
    created_at: now,
    updated_at: now,
    state_history: [
      ...passed.map((state) => ({ state, entered_at: now, exited_at: now, duration_seconds: 0, inherited: true })),
      { state: status, entered_at: now, current: true },
    ],
    current_stage: stageRecord({ root, folder: draft }, status),
    design_approval: old?.design_approval,
    // So that what has finished in it is not run again.
    run: old?.run,
  };
}

export function createRequirement(
  root: string,
  wish: NewRequirement,
  failed: Requirement | undefined,
): Promise<Requirement> {
  if (failed) checkHeir(failed, wish);
  readHooks(root, failed?.source ?? { name: STATE_FILE, text: "" });
  return lockIn(join(root, ".trae"), "ids").hold(async () => {
    const draft = join(root, ".trae/.lock/draft");
    rmSync(draft, { recursive: true, force: true });
    for (const folder of [draft, workflowFolder(root)]) mkdirSync(folder, { recursive: true });
    if (failed)
      cpSync(failed.folder, draft, {
        recursive: true,
        filter: (path) => !NOT_INHERITED.includes(relative(failed.folder, path)),
      });
    const record = recordFor(root, draft, wish, failed?.record);
    for (const [name, template] of Object.entries(TEMPLATES)) {
      const isNeeded = record.level !== "L1" || name === "tasks.md";
      if (isNeeded && !existsSync(join(draft, name))) writeFileSync(join(draft, name), template);
    }
    // Written over the old text, it keeps that one's hooks, comments and other keys.
    const { state_history, ...old } = failed?.record ?? {};
    const cleared = failed ? editYaml(failed.source.text, { state_history }, {}) : "";
    writeFileSync(join(draft, STATE_FILE), editYaml(cleared, old, record), { flush: true });
    const folder = join(workflowFolder(root), record.id);
    renameSync(draft, folder);
    return loadRequirement({ root, folder });
  });
}
