// Finds tmux and runs single commands on one of its servers.

import { existsSync, lstatSync, mkdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { realPath } from "../system/files/paths.ts";
import { type Environment, without } from "../system/processes/environment.ts";
import { findProgram } from "../system/processes/find-program.ts";
import { TAGS_VARIABLE } from "../system/processes/process-tree.ts";
import { runTool } from "../system/processes/tool.ts";
import { TeaError } from "../text/diagnostic.ts";

/** With neither a name nor a path, it is the server that a plain `tmux` would use. */
export interface Server {
  readonly name?: string | undefined;
  readonly path?: string | undefined;
  /** For the clients that reach it; by default this process's. */
  readonly environment?: Environment | undefined;
}

// Control clients take flags from this version on.
const OLDEST = [3, 2] as const;
const INSTALL_HINT = `Install tmux ${OLDEST.join(".")} or later: "apt install tmux" or "brew install tmux".`;

export function requireTmuxOnPath(environment: Environment): void {
  if (!findProgram("tmux", environment)) throw new TeaError("tmux was not found on PATH", { hint: INSTALL_HINT });
}

export async function requireTmux(environment: Environment = process.env): Promise<void> {
  requireTmuxOnPath(environment);
  const { stdout, complaint, isOk } = await runTool("tmux", ["-V"], { environment });
  if (!isOk) throw new TeaError(`tmux does not run: ${complaint}`, { hint: INSTALL_HINT });
  // Development and OpenBSD builds carry no release number.
  const [, major, minor] = /^tmux (?:next-)?(\d+)\.(\d+)/.exec(stdout) ?? [];
  if ((Number(major) - OLDEST[0] || Number(minor) - OLDEST[1]) < 0) {
    throw new TeaError(`${stdout} is too old`, { hint: INSTALL_HINT });
  }
}

/** After an upgrade, the old server runs on. It still answers simple commands, but may take no new client. */
export async function versionMismatch(server: Server): Promise<TeaError | undefined> {
  const [running] = (await askServer(server, ["display-message", "-p", "#{version}"])) ?? [];
  const [installed] = (await askServer(server, ["-V"])) ?? [];
  if (!running || !installed || installed === `tmux ${running}`) return undefined;
  return new TeaError(`The tmux server that is running is version ${running}, and ${installed} cannot use it`, {
    hint: 'Once nothing in it is needed, end it with "tmux kill-server". A new run can have its own, with --socket NAME.',
  });
}

/** The socket of the server that this process runs inside, if any. */
export function surroundingSocket({ TMUX }: Environment = process.env): string | undefined {
  return TMUX?.replace(/,\d+,-?\d+$/, "");
}

/** Where tmux would put that server's socket, for a run that may never start one. */
export function socketPathOf(name: string | undefined, environment: Environment): string {
  const { TMUX_TMPDIR } = environment;
  const around = name === undefined ? surroundingSocket(environment) : undefined;
  const root = TMUX_TMPDIR && existsSync(TMUX_TMPDIR) ? TMUX_TMPDIR : "/tmp";
  return around || `${realPath(root)}/tmux-${process.getuid?.()}/${name ?? "default"}`;
}

/** tmux makes and checks its folder in /tmp only when it chooses the path itself. Returns what is wrong with it. */
export function createSocketFolder({ path }: Server): string | undefined {
  if (!path) return undefined;
  const [folder, user] = [dirname(path), process.getuid?.()];
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { uid, mode } = lstatSync(folder);
  const isSafe = basename(folder) !== `tmux-${user}` || (uid === user && (mode & 0o007) === 0);
  return isSafe ? undefined : `directory ${folder} has unsafe permissions`;
}

export function serverArguments({ name, path }: Server): string[] {
  // Without -u, tmux mangles its replies outside a UTF-8 locale.
  return ["-u", ...(path ? ["-S", path] : name ? ["-L", name] : [])];
}

/** A server that this client starts is shared, so it must not pass for a part of the node that runs tea. */
export function clientEnvironment({ environment = process.env }: Server): Environment {
  return without(
    environment,
    new RegExp(`^(${TAGS_VARIABLE}|TEA_(RUN_ID|NODE|LABEL|ATTEMPT|OUTPUT|MAILBOX|ASK|LEDGERS))$`),
  );
}

/** The lines that the command printed, or undefined when it failed, as it does without a server. */
export async function askServer(server: Server, command: readonly string[], input = ""): Promise<string[] | undefined> {
  const { isOk, stdout } = await runTool("tmux", [...serverArguments(server), ...command], {
    timeout: 30_000,
    input,
    environment: server.environment,
  });
  return isOk ? (stdout ? stdout.split("\n") : []) : undefined;
}
