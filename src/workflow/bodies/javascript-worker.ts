// The process that runs a workflow's JavaScript bodies. It is bundled by itself.
import { createRequire } from "node:module";
import { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { constants, Script } from "node:vm";
import { Float, formatJson, isMapping, parseJson } from "../../text/exact-json.ts";
import type { Reply, Request } from "./worker.ts";

const BODY = "<body>";

class Exit {
  constructor(readonly code: number) {}
}

/** Bodies calculate with plain numbers, and see the view of a Python object. */
function plain(_: string, value: unknown): unknown {
  if (value instanceof Float) return value.value;
  return isMapping(value) && "__tea_pickle__" in value ? value.view : value;
}

const storable = (value: unknown) =>
  value instanceof Set ? [...value] : value instanceof Map ? Object.fromEntries(value) : value;

async function run({ source, scope }: Request): Promise<Reply> {
  // The inner block lets a body declare these names again.
  const script = new Script(
    `(async (state, variables, json, parallel_results, datetime, require) => {{${source}\n}})`,
    {
      filename: BODY,
      importModuleDynamically: constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
    },
  );
  if (!scope) return {};
  const { state, variables } = scope;
  const before = new Map(Object.entries(state).map(([key, value]) => [key, formatJson(value)]));
  const json = { loads: JSON.parse, dumps: formatJson, parse: JSON.parse, stringify: JSON.stringify };
  const fromHere = createRequire(join(process.cwd(), "body.js"));
  const result: unknown = await script.runInThisContext()(
    state,
    variables,
    json,
    state.parallel_results,
    Date,
    fromHere,
  );
  const untouched = Object.keys(state).filter((key) => before.get(key) === formatJson(state[key]));
  return { state: { ...state, ...Object.fromEntries(untouched.map((key) => [key, null])) }, untouched, result };
}

function failure(error: unknown): Reply {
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
createInterface({ input: channel })
  .on("line", async (line) => {
    const reply = await run(parseJson(line, plain) as Request)
      .then((done) => formatJson(done, { replace: storable }))
      .catch((error) => formatJson(failure(error)));
    channel.write(`${reply}\n`);
  })
  .on("close", () => exit(0));
