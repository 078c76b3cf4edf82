// Evaluates parsed statements into nodes and edges, by Graphviz's rules.

import type { AttributeASTNode, CommentASTNode, EdgeASTNode, LiteralASTNode } from "ts-graphviz/ast";
import { counted, Unreadable } from "../faults.ts";
import { MAX_EDGES, MAX_NODES } from "../limits.ts";
import type { Attribute, AttributeOwner, DotGraph, DotNode } from "./graph.ts";
import { DotScope, onIn } from "./scope.ts";
import type { Operand, Statement } from "./statements.ts";
import type { Token } from "./tokens.ts";

type Members = readonly DotNode[] | ReadonlySet<DotNode>;

export function evaluate(name: string, body: readonly Statement[]): DotGraph {
  const evaluator = new Evaluator();
  evaluator.run(body, new DotScope());
  const { nodes, nodeAttributes, defaults, replaced, otherAttributes } = evaluator;
  return { name, nodes: [...nodes.values()], nodeAttributes, defaults, replaced, otherAttributes };
}

class Evaluator {
  readonly nodes = new Map<string, DotNode>();
  readonly nodeAttributes: Attribute[] = [];
  readonly defaults = new Set<Attribute>();
  readonly replaced = new Set<Attribute>();
  readonly otherAttributes: { owner: AttributeOwner; attribute: Attribute }[] = [];
  /** A chain that was cut into pieces has the operand at the cut twice. */
  readonly #opened = new Map<Operand, DotScope>();
  #edgeCount = 0;

  run(body: readonly Statement[], scope: DotScope): void {
    // Only the last piece of a long chain has its attributes.
    const pieces: [EdgeASTNode, readonly Operand[]][] = [];
    for (const [index, { ast, operands }] of body.entries()) {
      if (ast.type === "Node") {
        this.#declare(operandAt(ast.id, operands), attributesOf(ast.children, operands), scope);
      } else if (ast.type === "Edge") {
        pieces.push([ast, operands]);
        if (body[index + 1]?.operands[0] === operands.at(-1)) continue;
        const attributes = attributesOf(ast.children, operands);
        for (const piece of pieces.splice(0)) this.#chain(...piece, scope, onIn(attributes) ?? scope.on);
        this.#setAside("edge", attributes);
      } else if (ast.type === "Attribute") {
        this.#setAside("graph", attributesOf([ast], operands));
      } else if (ast.type === "AttributeList" && ast.kind === "Node") {
        const attributes = attributesOf(ast.children, operands);
        this.nodeAttributes.push(...attributes);
        for (const attribute of attributes) this.defaults.add(attribute);
        scope.setDefaults(attributes);
      } else if (ast.type === "AttributeList") {
        const attributes = attributesOf(ast.children, operands);
        if (ast.kind === "Edge") scope.setEdgeDefaults(attributes);
        this.#setAside(ast.kind === "Edge" ? "edge" : "graph", attributes);
      }
    }
  }

  #declare(operand: Operand, attributes: readonly Attribute[], scope: DotScope): void {
    const members = this.#members(operand, scope);
    if (operand.kind === "block") {
      this.#setAside("subgraph", attributes);
      return;
    }
    this.nodeAttributes.push(...attributes);
    for (const node of members) {
      for (const attribute of attributes) {
        const earlier = node.own.get(attribute.name);
        if (earlier && earlier.value !== attribute.value) this.replaced.add(earlier);
        node.own.set(attribute.name, attribute);
      }
    }
  }

  #setAside(owner: AttributeOwner, attributes: readonly Attribute[]): void {
    for (const attribute of attributes) this.otherAttributes.push({ owner, attribute });
  }

  #chain(edge: EdgeASTNode, operands: readonly Operand[], scope: DotScope, on: Attribute | undefined): void {
    // Graphviz reads every end before it draws an edge, which shows when the chain reopens a subgraph.
    const ends = edge.targets.map((target) => {
      if (target.type !== "NodeRef") throw new Error("The token pass let a group reach the parser");
      const operand = operandAt(target.id, operands);
      return { members: this.#members(operand, scope), offset: operand.offset };
    });
    let tails: Members = [];
    for (const { members, offset } of ends) {
      this.#connect(tails, members, offset, on);
      tails = members;
    }
  }

  #connect(tails: Members, heads: Members, offset: number, on: Attribute | undefined): void {
    const count = sizeOf(tails) * sizeOf(heads);
    if (count === 0) return;
    this.#edgeCount += count;
    if (this.#edgeCount > MAX_EDGES) {
      const hint = "Join large groups through a marker: {a b} -> join -> {c d}, with join [shape=point].";
      throw new Unreadable({ message: `The plan has more than ${counted(MAX_EDGES)} edges`, offset, hint });
    }
    for (const head of heads) {
      for (const tail of tails) {
        if (on || head.on?.has(tail)) {
          head.on ??= new Map();
          const written = head.on.get(tail) ?? (head.needs.has(tail) ? [undefined] : []);
          written.push(on);
          head.on.set(tail, written);
        }
        if (!head.needs.has(tail)) head.needs.set(tail, offset);
      }
    }
  }

  #members(operand: Operand, scope: DotScope): Members {
    if (operand.kind === "list") return operand.ids.map((id) => this.#mention(id, scope));
    if (operand.kind !== "block") return [this.#mention(operand, scope)];
    let subgraph = this.#opened.get(operand);
    if (!subgraph) {
      subgraph = scope.open(operand.name);
      this.#opened.set(operand, subgraph);
      this.run(operand.body, subgraph);
    }
    return subgraph.members;
  }

  #mention({ text: id, offset }: Token, scope: DotScope): DotNode {
    let node = this.nodes.get(id);
    if (!node) {
      if (this.nodes.size === MAX_NODES) {
        const message = `The plan has more than ${counted(MAX_NODES)} nodes`;
        throw new Unreadable({ message, offset, hint: "Split it into several plans." });
      }
      node = { id, offset, own: new Map(), inherited: scope.defaults, needs: new Map() };
      this.nodes.set(id, node);
    }
    scope.add(node);
    return node;
  }
}

function sizeOf(members: Members): number {
  return "size" in members ? members.size : members.length;
}

function operandAt(standIn: LiteralASTNode, operands: readonly Operand[]): Operand {
  const operand = operands[Number(standIn.value)];
  if (!operand) throw new Error(`No operand for the stand-in ${standIn.value}`);
  return operand;
}

function attributesOf(list: readonly (AttributeASTNode | CommentASTNode)[], operands: readonly Operand[]): Attribute[] {
  const attributes: Attribute[] = [];
  for (const item of list) {
    if (item.type !== "Attribute") continue;
    const name = operandAt(item.key, operands);
    const value = operandAt(item.value, operands);
    if (name.kind !== "word" || value.kind !== "word") throw new Error("The token pass let a group into an attribute");
    const { offset: valueOffset, end: valueEnd } = value;
    attributes.push({ name: name.text, value: value.text, offset: name.offset, valueOffset, valueEnd });
  }
  return attributes;
}
