// tea init

import { writeFileSync } from "node:fs";
import { errorCode, reasonOf } from "../../system/system-error.ts";
import { EXIT, TeaError } from "../../text/diagnostic.ts";
import { printLines } from "../../view/style.ts";
import { DEFAULT_PLAN } from "../arguments/default-plan.ts";

const STARTER = `// tea run                       runs every node
// tea run test                  runs test and what it needs
// tea run --set target=public   gives a placeholder another value
digraph {
  schedule=eager
  defaults="target=staging"

  build [label="Build it", command="echo building"]
  lint  [label="Check the style", command="echo linting"]
  test  [label="Run the tests", command="echo testing in $MODE", env="MODE=test", timeout="10m"]
  ship  [label="Ship it", command="echo shipping to {{ target }}"]

  // a -> b means that b waits for a.
  build -> test
  {lint test} -> ship
}
`;

export async function init(): Promise<number> {
  try {
    writeFileSync(DEFAULT_PLAN, STARTER, { flag: "wx" });
  } catch (error) {
    if (errorCode(error) === "EEXIST")
      throw new TeaError(`${DEFAULT_PLAN} already exists`, { hint: "See its nodes with: tea list" });
    throw new TeaError(`Cannot write ${DEFAULT_PLAN}: ${reasonOf(error)}`);
  }
  printLines(process.stdout, [`Wrote ${DEFAULT_PLAN}. Run it with: tea run`]);
  return EXIT.success;
}
