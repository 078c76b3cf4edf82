// The process that runs a workflow's JavaScript bodies. It is bundled by itself.
import { createRequire } from "node:module";
import { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { constants, Script } from "node:vm";
import { formatJson, isMapping } from "../../text/formats/exact-json.ts";
import { type Pairs, Values } from "./javascript-values.ts";
import type { SentReply } from "./messages.ts";

const BODY = "<body>";

class Exit {
  constructor(readonly code: number) {}
}

interface SentRequest {
  readonly source: string;
  readonly state?: Pairs;
  readonly variables?: Pairs;
}

async function run(values: Values, line: string): Promise<SentReply> {
  const { source, ...scope } = values.parse(line) as SentRequest;
  // The inner block lets a body declare these names again.
  const script = new Script(
    `(async (state, variables, json, parallel_results, datetime, require) => {{${source}\n}})`,
    {
      filename: BODY,
      importModuleDynamically: constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
    },
  );
  if (!scope.state) return {};
  const [state, againstState] = values.watch(scope.state);
  const [variables, againstVariables] = values.watch(scope.variables ?? []);
  const json = { loads: JSON.parse, dumps: formatJson, parse: JSON.parse, stringify: JSON.stringify };
  const fromHere = createRequire(join(process.cwd(), "body.js"));
  const outcome = await script
    .runInThisContext()(state, variables, json, state.parallel_results, Date, fromHere)
    .then((returned: unknown) => {
      const result = returned instanceof Map ? Object.fromEntries(returned) : returned;
      return { state: againstState(state), ...(isMapping(result) ? { update: againstState(result) } : { result }) };
    }, failure);
  return { ...outcome, variables: againstVariables(variables) };
}

function failure(error: unknown): SentReply {
  if (error instanceof Exit) return { exit: error.code };
  const line = error instanceof Error ? /<body>:(\d+)/.exec(error.stack ?? "")?.[1] : undefined;
  return { error: String(error), line: line === undefined ? null : Number(line) };
}

const channel = new Socket({ fd: 3, readable: true, writable: true });
const { exit } = process;
process.exit = (code) => {
  throw new Exit(Number(code ?? 0));
};
// Loading a module from a body is no experiment to its author.
process.removeAllListeners("warning");
let pending: Values | undefined;
createInterface({ input: channel })
  .on("line", async (line) => {
    const values = pending;
    pending = values ? undefined : new Values(line);
    if (!values) return;
    const reply = await run(values, line)
      .then((done) => values.format(done))
      .catch((error) => formatJson(failure(error)));
    channel.write(`${reply}\n`);
  })
  .on("close", () => exit(0));
