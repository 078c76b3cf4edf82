// Reads what a node or a step does.
import * as z from "zod/mini";
import { isMapping, type Mapping } from "../../text/formats/exact-json.ts";
import type { Field } from "../../text/formats/yaml-file.ts";
import { hasJinja, readCondition, readExpression, readMapping, readPieces, readValue } from "../template/template.ts";
import { allowOnly, OTHER_PROGRAM, orOtherProgram } from "../unsupported.ts";
import type { Body, CodeBody, Language, Workflow } from "../workflow.ts";
import { readAction } from "./read-action.ts";

interface Context {
  readonly settings: Mapping;
  /** Collects every code body. */
  readonly code: CodeBody[];
  subgraph(path: Field): Workflow | undefined;
}

const LANGUAGES: Record<string, Language> = {
  python: "python",
  javascript: "javascript",
  js: "javascript",
  shell: "shell",
  bash: "shell",
  sh: "shell",
};
const FOREIGN_MARK = /^\s*(?:--\s*(lua)|%\s*(prolog))\b/i;
const ACTION_CALL = /(?<![\w.])actions\[["'](\w+\.[\w.]+)["']\]\(/;
const FAN_OUT_KEYS = [
  "type",
  "items",
  "fan_in",
  "steps",
  "action",
  "subgraph",
  "input",
  "item_var",
  "index_var",
  "max_concurrency",
  "fail_fast",
  "output",
];

const optionalText = z.optional(z.string());
const list = z.array(z.unknown()).check(z.minLength(1));

export class BodyReader {
  constructor(private readonly context: Context) {}

  /** `alsoAllowed` are the keys that the caller reads. */
  read(field: Field, alsoAllowed: readonly string[] = []): Body | undefined {
    if (!field.as(z.record(z.string(), z.unknown()))) return undefined;
    const allow = (where: string, ...keys: string[]) =>
      allowOnly(field, ["name", "description", ...alsoAllowed, ...keys], where);
    const type = field.get("type");
    if (type.value === "while_loop") {
      allow("on a while_loop", "type", "condition", "body", "max_iterations");
      return this.loop(field);
    }
    if (type.value === "dynamic_parallel") {
      allow("on a dynamic_parallel", ...FAN_OUT_KEYS);
      return this.fanOut(field);
    }
    if (type.isSet)
      return type.error(
        `The node type "${type.value}" is not supported`,
        orOtherProgram("tea knows while_loop and dynamic_parallel."),
      );
    const kind = ["run", "script", "uses", "steps"].find((key) => field.get(key).isSet);
    switch (kind) {
      case undefined:
        return field.error(
          `"${field.get("name").value ?? "A step"}" has no body that tea knows`,
          orOtherProgram("Give it run, uses or steps."),
        );
      case "steps":
        allow('beside "steps"', "steps");
        return this.steps(field.get("steps"));
      case "uses":
        allow('beside "uses"', "uses", "with", "output");
        return readAction(field, this.context.settings);
      default:
        allow(`beside "${kind}"`, kind, "language", "output");
        return isMapping(field.get(kind).value)
          ? this.expression(field.get(kind))
          : this.script(field, field.get(kind));
    }
  }

  private code(
    field: Field,
    source: string,
    rest: Pick<CodeBody, "language" | "isExpression" | "outputKey">,
  ): CodeBody {
    const body: CodeBody = { kind: "code", source, render: readPieces(field, source), place: field.place, ...rest };
    this.context.code.push(body);
    return body;
  }

  private script(node: Field, run: Field): Body | undefined {
    const source = run.as(z.string());
    if (source === undefined) return undefined;
    const declared = node.get("language");
    const written = String(declared.value ?? FOREIGN_MARK.exec(source)?.slice(1).find(Boolean) ?? "python");
    const language = Object.hasOwn(LANGUAGES, written.toLowerCase()) ? LANGUAGES[written.toLowerCase()] : undefined;
    if (!language)
      return (declared.isSet ? declared : run).error(
        `The language "${written}" is not supported`,
        orOtherProgram("tea runs python, javascript and shell."),
      );
    // Only a warning, since the body may never get that far.
    const called = language === "python" && ACTION_CALL.exec(source)?.[1];
    if (called)
      run.keyFault(
        "warnings",
        `Calling ${called} through "actions" is not supported, and fails the node`,
        OTHER_PROGRAM,
      );
    const outputKey = (language === "shell" && node.get("output").as(optionalText)) || "result";
    return this.code(run, source, { language, isExpression: false, outputKey });
  }

  private expression(run: Field): Body | undefined {
    const type = run.get("type");
    if (type.value !== "expression")
      return type.error(
        `A run of type "${type.value}" is not supported`,
        orOtherProgram("Give run the code itself, or type: expression."),
      );
    run.allowOnly(["type", "value", "output_key"], "in an expression");
    const { value, output_key = "result" } = run.as(z.object({ value: z.string(), output_key: optionalText })) ?? {};
    return value === undefined
      ? undefined
      : this.code(run.get("value"), value, { language: "python", isExpression: true, outputKey: output_key });
  }

  private steps(field: Field): Body | undefined {
    return field.as(list) && { kind: "steps", steps: field.items.flatMap((step) => this.read(step) ?? []) };
  }

  private loop(field: Field): Body | undefined {
    const condition = readCondition(field.get("condition"));
    const body = this.steps(field.get("body"));
    const maxIterations = field.get("max_iterations").as(z.int().check(z.minimum(1), z.maximum(1000)));
    return body && maxIterations ? { kind: "loop", condition, body, maxIterations } : undefined;
  }

  private fanOut(field: Field): Body | undefined {
    const options = field.as(
      z.object({
        item_var: optionalText,
        index_var: optionalText,
        output: optionalText,
        fail_fast: z.optional(z.boolean()),
      }),
    );
    const items = field.get("items");
    if (typeof items.value !== "string") items.as(z.array(z.unknown()));
    const limit = field.get("max_concurrency");
    if (limit.isSet && !hasJinja(String(limit.value))) limit.as(z.int().check(z.minimum(1)));
    const branch = this.branch(field);
    if (!options || !branch) return undefined;
    return {
      kind: "fan_out",
      name: String(field.get("name").value ?? "branch"),
      items: typeof items.value === "string" ? readExpression(items, items.value, "list of items") : readValue(items),
      itemKey: options.item_var ?? "item",
      indexKey: options.index_var ?? "index",
      maxConcurrency: readValue(limit),
      failFast: options.fail_fast ?? false,
      outputKey: options.output,
      branch,
      place: items.place,
    };
  }

  private branch(field: Field): Body | undefined {
    const [kind, other] = ["steps", "action", "subgraph"].filter((key) => field.get(key).isSet);
    if (!kind || other) return field.error("A dynamic_parallel needs exactly one of steps, action and subgraph");
    const input = field.get("input");
    if (kind !== "subgraph") {
      if (input.isSet) input.keyFault("errors", '"input" goes with "subgraph"');
      return kind === "steps" ? this.steps(field.get(kind)) : this.read(field.get(kind));
    }
    input.as(z.nullish(z.record(z.string(), z.unknown())));
    const workflow = this.context.subgraph(field.get(kind));
    return workflow && { kind: "subgraph", workflow, input: readMapping(input) };
  }
}
