// Tells this machine from others that share a folder with it. Its name cannot, since a laptop's changes with the network.

import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { lazily } from "../text/lazily.ts";
import { runTool } from "./processes/tool.ts";
import { unlessMissing } from "./system-error.ts";

export interface Whereabouts {
  readonly host: string;
  /** Missing in older records, and where the system does not tell. */
  readonly machine?: string | undefined;
}

/** Empty except on Linux. */
export const bootId = () => unlessMissing(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()) ?? "";

/** Not /etc/machine-id, which the hosts of a cluster may have from one image. A container shares only the boot. */
function linuxId(): string | undefined {
  const boot = bootId();
  return boot ? `${boot}/${unlessMissing(() => readlinkSync("/proc/self/ns/pid")) ?? ""}` : undefined;
}

async function macId(): Promise<string | undefined> {
  const environment = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
  const { stdout } = await runTool("ioreg", ["-rd1", "-c", "IOPlatformExpertDevice"], { environment });
  // A part of it is enough, and people pass journals around.
  return /"IOPlatformUUID" = "([\dA-F-]{18})/i.exec(stdout)?.[1];
}

const machineId = lazily(async () => (process.platform === "darwin" ? macId() : linuxId()));

export async function thisProcess(): Promise<Whereabouts & { readonly pid: number }> {
  return { pid: process.pid, host: hostname(), machine: await machineId() };
}

export async function isThisMachine({ host, machine }: Whereabouts): Promise<boolean> {
  return host === hostname() || (!!machine && machine === (await machineId()));
}
