// Reads the list of live processes: from /proc on Linux, and from ps elsewhere.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { runTool } from "./tool.ts";

export interface ProcessEntry {
  readonly pid: number;
  readonly parent: number;
  /** The session on Linux. ps has no portable column for that, so there it is the process group. */
  readonly session: number;
  /** Tells this process from a later one with the same pid. */
  readonly started: string;
  /** Arguments, separated by NUL or a space. */
  commandLine(): string;
  /** The environment that the process started with, where the user may read it. */
  environment(): string;
}

function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    // It ended meanwhile, or belongs to someone else.
    return "";
  }
}

function readFromProc(only?: readonly number[]): ProcessEntry[] {
  const pids = only ?? readdirSync("/proc").map(Number).filter(Number.isInteger);
  return pids.flatMap((pid) => {
    const stat = readProc(pid, "stat");
    // The name before these fields may hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const [state, parent, , session] = fields;
    if (!state || state === "Z" || state === "X") return [];
    return {
      pid,
      parent: Number(parent),
      session: Number(session),
      started: fields[19] ?? "",
      commandLine: () => readProc(pid, "cmdline"),
      environment: () => readProc(pid, "environ"),
    };
  });
}

export async function readFromPs(only?: readonly number[]): Promise<ProcessEntry[]> {
  const columns = "pid=,ppid=,pgid=,stat=,lstart=,command=";
  const { isOk, stdout, complaint } = await runTool("ps", ["axeww", "-o", columns], {
    environment: { ...process.env, LC_ALL: "C", TZ: "UTC" },
  });
  if (!isOk) throw new Error(`ps failed: ${complaint}`);
  return stdout.split("\n").flatMap((line) => {
    const [, pid, parent, group, state, started = "", rest = ""] =
      /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S+)\s+((?:\S+\s+){4}\d{4})\s(.*)$/.exec(line) ?? [];
    if (!state || state.startsWith("Z") || (only && !only.includes(Number(pid)))) return [];
    const text = () => rest;
    return {
      pid: Number(pid),
      parent: Number(parent),
      session: Number(group),
      started,
      commandLine: text,
      environment: text,
    };
  });
}

const hasProc = existsSync("/proc/self/stat");

export async function readProcesses(only?: readonly number[]): Promise<ProcessEntry[]> {
  return hasProc ? readFromProc(only) : readFromPs(only);
}

let nextScan: Promise<ProcessEntry[]> | undefined;

/** A scan that starts after this call, within `waitMs`. Callers share it, so stopping many trees stays cheap. */
export function scanProcesses(waitMs = 0): Promise<ProcessEntry[]> {
  nextScan ??= new Promise((resolve) => setTimeout(resolve, waitMs)).then(() => {
    nextScan = undefined;
    return readProcesses();
  });
  return nextScan;
}
