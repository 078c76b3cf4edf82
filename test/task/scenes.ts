// Small parts for tests in which a person, or another task, acts while a task is at work.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { until } from "../rig.ts";

/** Shell text that notes this name, and then waits for `project.finish(name)`. Its status is the code given there. */
export const held = (name) =>
  `(echo ${name} >> "$RIG/ran"; until [ -s "$RIG/finish-${name}" ]; do sleep 0.02; done; exit $(cat "$RIG/finish-${name}"))`;

export const task = (command, settings = {}) => ({ sandbox: "worktree", command, ...settings });

export const NOBODY = ["--ask", "never"];
export const SOMEBODY = ["--ask", "wait"];

/** Checks the exit code, and shows all that was said if it is another. */
export async function ends(code, running) {
  const ended = await (running.done ?? running);
  assert.equal(ended.code, code, `${ended.stdout}${ended.stderr}`);
  return { ...ended, said: `${ended.stdout}${ended.stderr}` };
}

export const filesOn = (project, commit = "main") => project.git("ls-tree", "-r", "--name-only", commit).split("\n");

export const subjectsOn = (project, branch = "main") => project.git("log", "--format=%s", branch).split("\n");

/** The commits in main's whole history that touch this path. */
export const historyOf = (project, path) => project.git("log", "--full-history", "--format=%s", "main", "--", path);

export function commitFiles(project, files) {
  for (const [name, text] of Object.entries(files)) project.write(name, text);
  project.commit();
}

/** Waits until the node asks. */
export const answer = (project, ...words) =>
  until(async () => (await project.tea(["answer", ...words])).code === 0, `a question for: ${words}`);

/** The options of a test that needs this command to succeed. */
export const needs = (what, program, ...words) => ({
  skip: spawnSync(program, words, { stdio: "ignore" }).status !== 0 && `needs ${what}`,
});

/** A tested node that adds a file. It says nothing of a sandbox. */
export const adding = (file, before = "true") => ({
  command: `${before}; echo new > ${file}`,
  test: `test -f ${file}`,
});
