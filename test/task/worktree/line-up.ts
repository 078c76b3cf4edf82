import { dot } from "../../rig.ts";
import { Project } from "../project.ts";
import { commitFiles, held, NOBODY, task } from "../scenes.ts";

/** A run on a tree with the file `moved` is one in the queue. It is held under the names of the files it sees. */
const TEST = `name="$TEA_NODE-on-$(ls *.new | sed 's/.new//' | tr -d '\\n')"
if [ -e moved ]; then ${held("$name")} || exit; fi
git rev-parse 'HEAD^{tree}' >> "$RIG/passed"`;

/** Starts the tasks, and moves main, so that each has to be tested again. `project.finish(id)` sends one to the queue. */
export async function lineUp(t, tasks, words = NOBODY) {
  const project = new Project(t);
  project.write("../bin/judge", `#!/bin/sh\n${TEST}\n`, 0o755);
  const nodes = Object.entries<{ command?: string }>(tasks).map(([id, { command = `touch ${id}.new`, ...more }]) => [
    id,
    task(`${held(id)}; ${command}`, { test: "judge", ...more }),
  ]);
  const running = project.startPlan(dot(Object.fromEntries(nodes)), ["-k", "-j", "4", ...words]);
  await project.started(...Object.keys(tasks));
  commitFiles(project, { moved: "" });
  const enter = (id, seeing) => {
    project.finish(id);
    return project.started(`${id}-on-${seeing}`);
  };
  return { project, running, enter };
}
