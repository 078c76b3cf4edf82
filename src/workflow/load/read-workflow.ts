// YAML text to a checked workflow, or to everything that is wrong with it.

import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import * as z from "zod/mini";
import { readSourceFile } from "../../system/files/text-file.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { type Findings, type Source, TeaError } from "../../text/diagnostic.ts";
import { isMapping, type Mapping, mergeMappings } from "../../text/formats/exact-json.ts";
import { type Field, readYaml } from "../../text/formats/yaml-file.ts";
import { nearName } from "../../text/near-name.ts";
import { checkAgentSettings } from "../actions/agent-settings.ts";
import { WorkflowFailure } from "../failure.ts";
import { isRemote, remoteRefusal, withHome, withoutScheme } from "../paths.ts";
import { readValue } from "../template/template.ts";
import { OTHER_PROGRAM } from "../unsupported.ts";
import { type Body, type CodeBody, END, MAX_WORKFLOW_BYTES, START, type Workflow } from "../workflow.ts";
import { BodyReader } from "./read-body.ts";
import { readRoutes } from "./read-routes.ts";

// Reads `settings`. What they say of agents is a template, which is rendered once, here.

const OF_AGENTS = ["llm", "shell_providers"];

/** The Edge Agent acts on many more settings, such as `error_handling`. Here only a template can use them. */
function warnOfUnused(field: Field): void {
  const { text } = field.place.source;
  const isRead = (key: string) =>
    [".", '["', "['", '.get("', ".get('"].some((way) => text.includes(`settings${way}${key}`));
  for (const key of field.keys.filter((each) => !OF_AGENTS.includes(each) && !isRead(each)))
    field.get(key).keyFault("warnings", `settings.${key} has no effect`, OTHER_PROGRAM);
}

/** `names` are what the templates see. There is no state yet. */
function readSettings(field: Field, names: { variables: Mapping; data: unknown; env: Mapping }): Mapping {
  const written = isMapping(field.value) ? field.value : {};
  let settings = written;
  for (const key of field.keys.filter((each) => OF_AGENTS.includes(each))) {
    try {
      settings = mergeMappings(settings, {
        [key]: readValue(field.get(key))({ ...names, settings: written, state: {} }),
      });
    } catch (error) {
      if (!(error instanceof WorkflowFailure)) throw error;
      field.error(error.message, error.hint, error.place);
    }
  }
  warnOfUnused(field);
  checkAgentSettings(field.holding(settings));
  return settings;
}

const MAX_SUBGRAPH_DEPTH = 8;

const KEYS = ["nodes", "edges", "variables", "data", "settings", "config", "initial_state"];
const INFORMING = ["name", "description", "version", "state_schema", "input_schema", "output_schema"];
const UNSUPPORTED = /^(imports|secrets|language|checkpoint\w*|interrupt\w*|entry\w*|finish\w*|extends|includes?)$/;

// z.record would make a copy, and lose the order and the types of the keys.
const mapping = z.nullish(z.custom<Mapping>(isMapping, "a mapping"));
const shape = z.object({
  nodes: z.array(z.unknown()).check(z.minLength(1)),
  edges: z.nullish(z.array(z.unknown())),
  variables: mapping,
  settings: mapping,
  config: mapping,
  initial_state: mapping,
});

function checkKeys(root: Field): void {
  const known = [...KEYS, ...INFORMING];
  for (const key of root.keys.filter((each) => !known.includes(each) && !/^(x-|[_.])/.test(each))) {
    const near = nearName(key, known);
    const named = key === "language" ? `A "language" for the whole file (${root.get(key).value})` : `"${key}"`;
    if (UNSUPPORTED.test(key)) root.get(key).keyFault("errors", `${named} is not supported`, OTHER_PROGRAM);
    else if (near) root.get(key).keyFault("errors", `Unknown key "${key}"`, `Did you mean "${near}"?`);
    else root.get(key).keyFault("warnings", `"${key}" has no effect`);
  }
  const config = root.get("config");
  for (const field of config.keys.map((key) => config.get(key))) {
    const isEmpty = !field.isSet || (Array.isArray(field.value) && field.value.length === 0);
    if (field.name !== "raise_exceptions" && !isEmpty)
      field.keyFault("errors", `config.${field.name} is not supported`, OTHER_PROGRAM);
  }
}

function readNodes(list: Field, bodies: BodyReader): { nodes: Map<string, Body>; fields: Map<string, Field> } {
  const nodes = new Map<string, Body>();
  const fields = new Map<string, Field>();
  for (const field of list.items) {
    const { name } = field.as(z.object({ name: z.string().check(z.minLength(1)) })) ?? {};
    if (name === undefined) continue;
    if (fields.has(name)) field.get("name").error(`There is already a node named "${name}"`);
    else if (name === START || name === END) field.get("name").error(`"${name}" cannot be a node's name`);
    else fields.set(name, field);
    const body = bodies.read(field, ["goto", "fan_in"]);
    if (body) nodes.set(name, body);
  }
  return { nodes, fields };
}

class WorkflowReader {
  readonly findings: Findings = { errors: [], warnings: [] };
  private readonly code: CodeBody[] = [];
  readonly sources: string[] = [];
  private readonly subgraphs = new Map<string, Workflow | undefined>();

  constructor(private readonly environment: Environment) {}

  read(source: Source, parents: readonly string[]): Workflow | undefined {
    this.sources.push(source.text);
    const root = readYaml(source, this.findings);
    if (root && !isMapping(root.value))
      return root.error(
        "This is not a workflow",
        'A workflow is a mapping with a list of "nodes". For a DOT plan, use --from-dot.',
      );
    if (!root) return undefined;
    checkKeys(root);
    const file = root.as(shape);
    if (!file) return undefined;
    const [variables, data] = [file.variables ?? {}, root.get("data").value ?? {}];
    const settings = readSettings(root.get("settings"), { variables, data, env: { ...this.environment } });
    const within = [...parents, resolve(source.name)];
    const bodies = new BodyReader({ settings, code: this.code, subgraph: (field) => this.subgraph(field, within) });
    const { nodes, fields } = readNodes(root.get("nodes"), bodies);
    return {
      name: String(root.get("name").value ?? basename(source.name)),
      nodes,
      routes: readRoutes(fields, root.get("edges")),
      variables,
      data,
      settings,
      initialState: file.initial_state ?? {},
      code: this.code,
    };
  }

  private subgraph(field: Field, parents: readonly string[]): Workflow | undefined {
    const written = field.as(z.string());
    if (written === undefined) return undefined;
    if (isRemote(written)) return field.error(remoteRefusal(written), OTHER_PROGRAM);
    if (/\{\{|\$\{/.test(written)) return field.error('"subgraph" must be the plain path of a file');
    const local = withHome(withoutScheme(written));
    const beside = isAbsolute(local) ? local : join(dirname(field.place.source.name), local);
    const path = existsSync(beside) || !existsSync(local) ? beside : local;
    const key = resolve(path);
    if (parents.includes(key)) return field.error(`The subgraph ${written} would run itself`);
    if (parents.length > MAX_SUBGRAPH_DEPTH)
      return field.error(`Subgraphs are nested more than ${MAX_SUBGRAPH_DEPTH} deep`);
    try {
      if (!this.subgraphs.has(key))
        this.subgraphs.set(key, this.read(readSourceFile(path, MAX_WORKFLOW_BYTES), parents));
    } catch (error) {
      if (!(error instanceof TeaError)) throw error;
      field.error(error.message, error.hint);
    }
    return this.subgraphs.get(key);
  }
}

/** There is a workflow only when there are no errors. `sources` are the texts of the file and of its subgraphs. */
export function readWorkflow(
  source: Source,
  environment: Environment = process.env,
): { workflow: Workflow | undefined; sources: readonly string[] } & Findings {
  const reader = new WorkflowReader(environment);
  const workflow = reader.read(source, []);
  const { errors, warnings } = reader.findings;
  errors.sort((a, b) => (a.place?.source === b.place?.source ? (a.place?.offset ?? 0) - (b.place?.offset ?? 0) : 0));
  return { workflow: errors.length === 0 ? workflow : undefined, sources: reader.sources, errors, warnings };
}
