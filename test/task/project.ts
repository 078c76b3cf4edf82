// A real git repository with a real test runner, in which scripts stand in for an agent.
import { execFileSync } from "node:child_process";
import { readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { Rig } from "../rig.ts";

/** Shell text that notes its step, and then does something. */
export const step = (name, action = "true") => `echo "${name}" >> "$RIG/ran"; ${action}`;

export class Project extends Rig {
  constructor(t, options) {
    super(t, options);
    this.git("init", "-q");
    this.git("symbolic-ref", "HEAD", "refs/heads/main");
    this.git("config", "user.name", "test");
    this.git("config", "user.email", "test@example.com");
    this.write(".git/info/exclude", "plan.dot\n");
    this.write("shared.txt", "one\n");
    this.commit();
  }

  git(...words) {
    return execFileSync("git", words, { cwd: this.cwd, env: this.env, encoding: "utf8" }).trimEnd();
  }

  commit() {
    this.git("add", "-A");
    this.git("commit", "-qm", "Work");
  }

  hook(name, script) {
    this.write(`.git/hooks/${name}`, `#!/bin/sh\n${script}\n`, 0o755);
  }

  worktrees() {
    return [...this.git("worktree", "list", "--porcelain").matchAll(/^worktree (.*)/gm)]
      .slice(1)
      .map(([, path]) => path);
  }

  rename(folder) {
    renameSync(this.cwd, join(this.root, folder));
    this.cwd = join(this.root, folder);
  }

  /** Runs `tea task` in a worktree. */
  sandboxed(settings, options) {
    return this.tea(taskWords({ sandbox: "worktree", ...settings }), options);
  }

  handoffs() {
    return this.exists(".sandbox/handoff") ? readdirSync(this.path(".sandbox/handoff")).sort() : [];
  }

  handoff() {
    return this.read(`.sandbox/handoff/${this.handoffs().at(-1)}`);
  }
}

export const taskWords = (settings) => [
  "task",
  ...Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]),
];
