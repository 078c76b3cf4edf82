// A run's private temp folder. It holds the exit files and the only copy on disk of the caller's environment.
import { existsSync, lstatSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { environmentScript } from "./wrapper.ts";

export const tempFolderName = (runId: string) => `tea-${runId}`;

export class TempFolder {
  readonly environmentFile: string;

  constructor(readonly path: string) {
    this.environmentFile = join(path, "environment");
  }

  get intact(): boolean {
    return existsSync(this.environmentFile);
  }

  create(): void {
    mkdirSync(this.path, { recursive: true, mode: 0o700 });
    const stats = lstatSync(this.path);
    if (!stats.isDirectory() || stats.uid !== process.getuid?.() || stats.mode & 0o077) {
      throw new Error(`${this.path} is not a private folder of this user`);
    }
    // A wrapper that an earlier controller started may be reading the file.
    writeFileSync(`${this.environmentFile}.new`, environmentScript(process.env), { mode: 0o600 });
    renameSync(`${this.environmentFile}.new`, this.environmentFile);
  }

  /** Leaves the exit files, for a later controller. */
  forgetEnvironment(): void {
    rmSync(this.environmentFile, { force: true });
  }

  remove(): void {
    rmSync(this.path, { recursive: true, force: true, maxRetries: 3 });
  }
}
