// Makes tea take, on Linux, the paths that it takes on a Mac. `TEA_TEST_AS_MAC=1` does so for every test.
import { existsSync } from "node:fs";
import { join } from "node:path";

export const isLinux = existsSync("/proc/self/stat");

/** A real Mac needs no stand-ins. */
export function playMac(environment) {
  if (!isLinux) return;
  environment.PATH = `${join(import.meta.dirname, "bin")}:${environment.PATH}`;
  environment.NODE_OPTIONS = `--require ${JSON.stringify(join(import.meta.dirname, "no-proc.cjs"))}`;
}
