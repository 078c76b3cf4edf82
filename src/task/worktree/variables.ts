// Keeps inherited variables from leading a command in a worktree back to the checkout.

import { existsSync } from "node:fs";
import { isAbsolute, join, relative } from "node:path";
import { isWithin } from "../../system/files/paths.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { REDIRECTS_GIT } from "./git.ts";

const SEARCH_PATHS = ["PATH", "NODE_PATH", "PYTHONPATH", "RUBYLIB", "PERL5LIB"];

/** What to change in the environment. A folder that the worktree lacks, such as a virtual environment, stays. */
export function variablesFor(worktree: string, checkout: string, environment: Environment = process.env): Environment {
  const moved = (folder: string) => {
    const twin = join(worktree, relative(checkout, folder));
    return isAbsolute(folder) && isWithin(folder, checkout) && existsSync(twin) ? twin : folder;
  };
  return Object.fromEntries([
    ...Object.keys(environment).flatMap((name) => (REDIRECTS_GIT.test(name) ? [[name, undefined]] : [])),
    ...SEARCH_PATHS.map((name) => [name, environment[name]?.split(":").map(moved).join(":")]),
  ]);
}
