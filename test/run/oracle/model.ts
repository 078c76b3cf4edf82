// A seeded plan as plain data, the edits that a person makes to it, and what a fresh run of it must produce.
// Nothing here comes from tea.
import { createHash } from "node:crypto";
import { dot } from "../../rig.ts";

export const hash = (...parts) => createHash("sha1").update(JSON.stringify(parts)).digest("hex").slice(0, 8);
export const oneOf = (random, items) => items[Math.floor(random() * items.length)];

/** `built` has sources and generates, `checked` has only sources, and `each` and `listed` are lists. */
const KINDS = ["plain", "plain", "built", "checked", "setUp", "service", "each", "listed"];
export const isSetUp = ({ kind }) => kind === "setUp" || kind === "service";
export const hasSources = ({ kind }) => ["built", "checked", "scan"].includes(kind);
export const isList = ({ kind }) => kind === "each" || kind === "listed";

export class Model {
  /** Each comes after all that it needs. */
  nodes = new Map();
  values = { v0: "a", v1: "a" };
  /** The content of the source files. That of `scan` is its list. */
  sources = {};

  constructor(random) {
    this.random = random;
    this.add("scan", "scan", []);
    this.sources.scan = this.someItems().join(" ");
    const size = 3 + Math.floor(random() * 5);
    for (let index = 0; index < size; index++) {
      const needs = [...this.nodes.keys()].filter((id) => id !== "scan" && random() < 0.4);
      this.add(`n${index}`, oneOf(random, KINDS), needs);
    }
    // A service without descendants would never end.
    this.add("last", "plain", [...this.nodes.keys()].slice(1));
  }

  add(id, kind, needs) {
    const value = oneOf(this.random, ["v0", "v1", undefined, undefined]);
    this.nodes.set(id, { id, kind, needs, version: 0, env: "a", value, items: this.someItems() });
    this.sources[id] = "a";
  }

  someItems() {
    const items = ["p", "q", "r"].filter(() => this.random() < 0.6);
    return items.length > 0 ? items : ["p"];
  }

  itemsOf(node) {
    return node.kind === "listed" ? this.sources.scan.split(" ") : node.kind === "each" ? node.items : [];
  }

  needsOf(node) {
    return [...(node.kind === "listed" ? ["scan"] : []), ...node.needs].map((id) => this.nodes.get(id));
  }

  ancestorsOf(node) {
    const found = new Set(this.needsOf(node));
    for (const each of found) for (const need of this.needsOf(each)) found.add(need);
    return [...found];
  }

  /** The set-up in which a node keeps its product, as a step that loads a database does. */
  homeOf(node) {
    return ["plain", "checked"].includes(node.kind) && node.id !== "last"
      ? this.needsOf(node).find(isSetUp)
      : undefined;
  }

  /** Where a job finds the product of a dependency. Those of a list come as an output. */
  placeOf(node) {
    if (isList(node)) return `{{ ${node.id}.product }}`;
    const home = isSetUp(node) ? node : this.homeOf(node);
    return home ? `in:${home.id}:${node.id}` : `file:${node.id}`;
  }

  attributesOf(node) {
    const { id, kind, version, env, value, items } = node;
    const given = value ? `{{ ${value} }}` : "-";
    const item = { each: `{{ x_${id} }}`, listed: "{{ y }}" }[kind] ?? "-";
    const places = node.needs.map((need) => this.placeOf(this.nodes.get(need)));
    const target = isList(node) ? "output" : this.placeOf(node);
    return {
      command: ["job", kind, version, given, item, target, ...places].join(" "),
      env: `FLAVOUR=${env}`,
      ...(hasSources(node) && { sources: `src/${id}` }),
      ...(kind === "built" && { generates: `out/${id}` }),
      ...(kind === "setUp" && { teardown: `job undo ${version} ${given}` }),
      ...(kind === "service" && { service: true, ready: 'test -e "$TEA_MAILBOX/serves"' }),
      ...(kind === "each" && { foreach: `x_${id}=${items.join(",")}` }),
      ...(kind === "listed" && { foreach: "y={{ scan.items }}" }),
    };
  }

  text() {
    const all = [...this.nodes.values()];
    const edges = all.flatMap((node) => this.needsOf(node).map((need) => `${need.id} -> ${node.id}`));
    const defaults = 'defaults="v0=a v1=a"';
    return dot(
      Object.fromEntries(all.map((node) => [node.id, this.attributesOf(node)])),
      [defaults, ...edges].join("\n"),
    );
  }

  /** Changes one thing about a node, and says what. */
  edit() {
    const { random } = this;
    const ids = [...this.nodes.keys()].slice(1, -1);
    const node = this.nodes.get(oneOf(random, ids));
    const other = oneOf(random, ids.slice(0, ids.indexOf(node.id)));
    const edits = {
      command: () => Object.assign(node, { version: 1 - node.version }),
      env: () => Object.assign(node, { env: oneOf(random, ["a", "b"]) }),
      kind: () => Object.assign(node, { kind: oneOf(random, KINDS) }),
      list: () => Object.assign(node, { items: this.someItems() }),
      edge: () => {
        if (node.needs.includes(other)) node.needs = node.needs.filter((id) => id !== other);
        else if (other) node.needs = [...node.needs, other];
      },
    };
    const what = oneOf(random, ["list", ...Object.keys(edits)]);
    edits[what]();
    return { kind: `edit ${what}`, detail: node.id };
  }

  /** `edit` seldom meets a node that has a list of its own. */
  editList() {
    const lists = [...this.nodes.values()].filter(({ kind }) => kind === "each");
    const node = oneOf(this.random, lists);
    if (!node) return this.edit();
    node.items = this.someItems();
    return { kind: "edit list", detail: node.id };
  }

  editSource() {
    const { id } = oneOf(this.random, [...this.nodes.values()].filter(hasSources));
    this.sources[id] = id === "scan" ? this.someItems().join(" ") : oneOf(this.random, ["a", "b", "c"]);
    return id;
  }

  /** By job, what a run from nothing makes. */
  freshProducts() {
    const products = new Map();
    for (const node of this.nodes.values()) {
      for (const item of isList(node) ? this.itemsOf(node) : ["-"]) {
        const read = (need) => {
          if (!isList(need)) return products.get(need.id);
          if (node.kind === "listed" && need.kind === "listed") return products.get(`${need.id}[${item}]`);
          return JSON.stringify(this.itemsOf(need).map((each) => products.get(`${need.id}[${each}]`)));
        };
        const inputs = node.needs.map((id) => read(this.nodes.get(id)));
        const source = hasSources(node) ? this.sources[node.id] : "-";
        const own = [node.kind, String(node.version), this.values[node.value] ?? "-", item, node.env, source];
        products.set(item === "-" ? node.id : `${node.id}[${item}]`, hash(node.id, own, inputs));
      }
    }
    return products;
  }
}
