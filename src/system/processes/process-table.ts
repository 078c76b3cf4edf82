// Reads the list of live processes: from /proc on Linux, and from ps elsewhere.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { literally } from "../../text/literally.ts";
import { runTool } from "./tool.ts";

export interface ProcessEntry {
  readonly pid: number;
  readonly parent: number;
  /** The pid of the session's leader. ps has no column for it, so there it is the terminal's leader, or the group's. */
  readonly session: number;
  /** Tells this process from a later one with the same pid. */
  readonly started: string;
  /** Milliseconds since the epoch, rounded down to the second. Only ps tells it. */
  readonly startedAt?: number;
  /** Arguments, separated by NUL or a space. From ps, they are escaped and the environment follows them. */
  commandLine(): string;
  /** The environment that the process started with, where the user may read it. */
  environment(): string;
}

function readProc(...names: (string | number)[]): string {
  try {
    return readFileSync(`/proc/${names.join("/")}`, "utf8");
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

const PS_COLUMNS = "pid=,ppid=,pgid=,stat=,tty=,lstart=,command=";
const PS_LINE = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S+)\s+(\S+)\s+((?:\S+\s+){4}\d{4})\s+(.*)$/gm;

export function parsePs(output: string): ProcessEntry[] {
  const rows = [...output.matchAll(PS_LINE)].flatMap(
    ([, pid, parent, group, state = "", terminal = "", started = "", rest = ""]) =>
      state.startsWith("Z") ? [] : { pid: Number(pid), parent, group, state, terminal, started, rest },
  );
  const leaders = new Map(
    rows.flatMap(({ pid, state, terminal }) => (state.includes("s") && /\w/.test(terminal) ? [[terminal, pid]] : [])),
  );
  return rows.map(({ pid, parent, group, state, terminal, started, rest }) => ({
    pid,
    parent: Number(parent),
    session: state.includes("s") ? pid : (leaders.get(terminal) ?? Number(group)),
    started,
    startedAt: Date.parse(`${started} UTC`),
    commandLine: () => rest,
    environment: () => rest,
  }));
}

export async function readFromPs(only?: readonly number[]): Promise<ProcessEntry[]> {
  // To Apple's ps, `e` means the environment only where it has no dash.
  const selection = only ? ["eww", "-p", [process.pid, ...only].join(",")] : ["axeww"];
  const { stdout, complaint } = await runTool("ps", [...selection, "-o", PS_COLUMNS], {
    environment: { ...process.env, PATH: `${process.env.PATH}:/bin:/usr/bin`, LC_ALL: "C", TZ: "UTC" },
  });
  const entries = parsePs(stdout);
  // Apple's ps exits with 0 when the kernel gave it no list. Taken at its word, every node would be lost.
  if (!entries.some(({ pid }) => pid === process.pid))
    throw new Error(`ps failed: ${complaint || "it listed nothing"}`);
  return only ? entries.filter(({ pid }) => only.includes(pid)) : entries;
}

/** The ways in which a byte over 127 may be shown: `M-x`, `M^x` or in octal by Apple's ps, and as `?` by others. */
function escapesOf(byte: number): string {
  const low = byte & 0x7f;
  const meta = low < 0x20 ? `M^${String.fromCharCode(low + 0x40)}` : `M-${String.fromCharCode(low)}`;
  return `(?:${[meta, `\\${byte.toString(8)}`, "?"].map(literally).join("|")})`;
}

/** Whether `text` is a part of what a process's entry says, as it is or as ps escapes it. */
export function isShownIn(shown: string, text: string): boolean {
  if (shown.includes(text)) return true;
  if (Buffer.byteLength(text) === text.length) return false;
  const pattern = [...Buffer.from(text)].map((byte) =>
    byte > 0x7f ? escapesOf(byte) : literally(String.fromCharCode(byte)),
  );
  return new RegExp(pattern.join("")).test(shown);
}

/** Without it, the environment of some processes cannot be read: macOS hides that of its own programs, such as bash. */
export const hasProc = existsSync("/proc/self/stat");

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

const FEW_PIDS = 32;

/** Linux gives out pids in order, so the members of a young session lie between its leader and the latest process. */
function startedSince(pid: number): ProcessEntry[] | undefined {
  const count = hasProc ? Number(readProc("loadavg").split(" ")[4]) - pid + 1 : 0;
  if (!(count > 0 && count <= FEW_PIDS)) return undefined;
  const pids = Array.from({ length: count }, (_, index) => pid + index);
  return readFromProc(pids.filter((each) => existsSync(`/proc/${each}`)));
}

/** Whether the leader of a session is there, and also a member that it has not started itself. */
export async function hasStrays(leader: number): Promise<boolean> {
  const members = (startedSince(leader) ?? (await scanProcesses())).filter(({ session }) => session === leader);
  return (
    members.some(({ pid }) => pid === leader) && members.some(({ pid, parent }) => pid !== leader && parent !== leader)
  );
}
