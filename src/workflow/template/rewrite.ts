// Rewrites nunjucks's syntax tree so that operators, look-ups and output go through tea's own helpers.
import nunjucks, { type Node } from "nunjucks";
import { nearName } from "../../text/near-name.ts";
import { FILTERS, TESTS, TEXT_FILTERS, VALUE_FILTERS } from "./filters.ts";
import { METHOD_NAMES } from "./methods.ts";
import { OPERATORS } from "./operators.ts";

export class TemplateFault extends Error {
  constructor(
    message: string,
    /** From 0, within the template. */
    readonly line: number,
  ) {
    super(message);
  }
}

const { nodes } = nunjucks;

const FILTER_NAMES = [...Object.keys(FILTERS), "map", ...TEXT_FILTERS, ...VALUE_FILTERS];
const CONSTANTS = new Map<unknown, boolean | null>([
  ["True", true],
  ["False", false],
  ["None", null],
]);
const PRODUCTS = ["Mul", "Div", "FloorDiv", "Mod"];
const OF_OTHER_FILES = ["Include", "Import", "FromImport", "Extends", "Block"];

const isNode = (value: unknown): value is Node => value instanceof nodes.Node;
const childrenOf = (list: unknown): Node[] => (isNode(list) && Array.isArray(list.children) ? list.children : []);

function part(node: Node, field: string): Node {
  const child = node[field];
  if (!isNode(child)) throw new TemplateFault("an expression is missing", node.lineno);
  return child;
}

function known(kind: string, name: string, names: readonly string[], at: Node): string {
  if (names.includes(name)) return name;
  const near = nearName(name, names);
  throw new TemplateFault(`unknown ${kind} "${name}"${near ? `; did you mean "${near}"?` : ""}`, at.lineno);
}

const literal = (at: Node, value: unknown) => new nodes.Literal(at.lineno, at.colno, value);

/** A helper is a filter whose name no template can spell. */
function helper(at: Node, name: string, ...parameters: Node[]): Node {
  const symbol = new nodes.Symbol(at.lineno, at.colno, `tea ${name}`);
  return new nodes.Filter(at.lineno, at.colno, symbol, new nodes.NodeList(at.lineno, at.colno, parameters));
}

export class Rewriter {
  /** How many macros and captures are around the node. Their output is text for the template, not its result. */
  private captured = 0;

  rewrite = (node: Node): Node => {
    const of = (field: string) => this.rewrite(part(node, field));
    if (OF_OTHER_FILES.includes(node.typename))
      throw new TemplateFault("a template cannot refer to other files", node.lineno);
    if (PRODUCTS.includes(node.typename)) return this.product(node);
    if (Object.hasOwn(OPERATORS, node.typename)) return helper(node, node.typename, of("left"), of("right"));
    switch (node.typename) {
      case "Symbol":
        if (CONSTANTS.has(node.value)) return literal(node, CONSTANTS.get(node.value));
        return helper(node, "name", node, literal(node, node.value), literal(node, node.lineno));
      case "Group":
        return this.inside(
          childrenOf(node).length === 1 ? node : new nodes.Array(node.lineno, node.colno, node.children),
        );
      case "Not":
        return helper(node, "not", of("target"));
      case "Neg":
        return helper(node, "Sub", literal(node, 0), of("target"));
      case "And":
      case "Or": {
        // The left side is evaluated once, and the right side only when it is needed.
        const branches = [of("right"), helper(node, "held")];
        const choice = new nodes.InlineIf(
          node.lineno,
          node.colno,
          helper(node, "hold", of("left")),
          ...(node.typename === "And" ? branches : branches.reverse()),
        );
        return new nodes.Group(node.lineno, node.colno, [choice]);
      }
      case "If":
      case "InlineIf":
        this.inside(node).cond = helper(node, "hold", part(node, "cond"));
        return node;
      case "For":
        if (part(node, "arr").typename === "InlineIf" && !part(node, "arr").else_) {
          throw new TemplateFault("a for cannot have an if of its own; put {% if %} inside the loop", node.lineno);
        }
        this.inside(node, "name").arr = helper(node, "items", part(node, "arr"));
        return node;
      case "Compare":
        return this.comparison(node);
      case "Is":
        return this.test(node);
      case "LookupVal":
        return this.lookUp(node);
      case "FunCall":
        return this.call(node);
      case "Filter": {
        const name = known("filter", String(part(node, "name").value), FILTER_NAMES, node);
        const mayBeUndefined = (index: number) => index === 0 && (name === "default" || name === "d");
        const parameters = childrenOf(node.args).map((child, index) =>
          mayBeUndefined(index) ? this.optional(child) : this.rewrite(child),
        );
        return helper(node, `|${name}`, ...parameters);
      }
      case "Output":
        node.children = childrenOf(node).map((child) =>
          child.typename === "TemplateData"
            ? helper(
                child,
                this.captured ? "text" : "emitText",
                literal(child, child.value),
                literal(child, child.lineno),
              )
            : helper(child, this.captured ? "text" : "emit", this.rewrite(child), literal(child, child.lineno)),
        );
        return node;
      case "Capture":
      case "Macro":
      case "Caller":
        this.captured++;
        node.body = of("body");
        this.captured--;
        return node;
      case "Set":
        if (isNode(node.body)) node.body = this.rewrite(node.body);
        return this.inside(node, "targets");
      default:
        return this.inside(node, "key");
    }
  };

  private inside(node: Node, except?: string): Node {
    for (const field of node.fields.filter((each) => each !== except)) {
      const value = node[field];
      if (Array.isArray(value)) node[field] = value.map(this.rewrite);
      else if (isNode(value)) node[field] = this.rewrite(value);
    }
    return node;
  }

  /** Where a name that does not exist is no error. */
  private optional(node: Node): Node {
    return node.typename === "Symbol" && !CONSTANTS.has(node.value) ? node : this.rewrite(node);
  }

  /** nunjucks gives each of `* / // %` a rank of its own, where Jinja goes from left to right. */
  private product(node: Node): Node {
    const flatten = (each: Node, operator: string): [string, Node][] =>
      PRODUCTS.includes(each.typename)
        ? [...flatten(part(each, "left"), operator), ...flatten(part(each, "right"), each.typename)]
        : [[operator, this.rewrite(each)]];
    return flatten(node, "").reduce(([, left], [operator, right]) => ["", helper(node, operator, left, right)])[1];
  }

  private comparison(node: Node): Node {
    const steps = (Array.isArray(node.ops) ? node.ops : []).filter(isNode).flatMap((step) => {
      const symbol = known("operator", String(step.type), Object.keys(OPERATORS), step);
      return [literal(step, symbol), this.rewrite(part(step, "expr"))];
    });
    return helper(node, "compare", this.rewrite(part(node, "expr")), ...steps);
  }

  private test(node: Node): Node {
    const right = part(node, "right");
    const written = String((right.typename === "FunCall" ? part(right, "name") : right).value).toLowerCase();
    const name = known("test", written === "null" ? "none" : written, Object.keys(TESTS), node);
    const value = name.endsWith("defined") ? this.optional(part(node, "left")) : this.rewrite(part(node, "left"));
    return helper(node, `is ${name}`, value, ...childrenOf(right.args).map(this.rewrite));
  }

  private lookUp(node: Node): Node {
    const [target, key] = [part(node, "target"), part(node, "val")];
    if (key.typename === "Slice") {
      return helper(
        node,
        "slice",
        ...[target, part(key, "start"), part(key, "stop"), part(key, "step")].map(this.rewrite),
      );
    }
    const isState = target.typename === "Symbol" && (target.value === "state" || target.value === "input");
    return helper(node, isState ? "lookUpState" : "lookUp", this.rewrite(target), this.rewrite(key));
  }

  private call(node: Node): Node {
    const callee = part(node, "name");
    if (callee.typename !== "LookupVal") return this.inside(node, "name");
    const name = known("method", String(part(callee, "val").value), METHOD_NAMES, node);
    const parameters = childrenOf(node.args).map(this.rewrite);
    return helper(node, "method", this.rewrite(part(callee, "target")), literal(node, name), ...parameters);
  }
}
