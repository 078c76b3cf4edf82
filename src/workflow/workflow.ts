// A checked workflow, ready to run.
import type { Place } from "../text/diagnostic.ts";
import type { Mapping } from "../text/formats/exact-json.ts";
import type { Piece } from "./template/render.ts";
import type { Rendered } from "./template/template.ts";

export const MAX_WORKFLOW_BYTES = 4 * 2 ** 20;
export const DEFAULT_CONCURRENCY = 32;
export const START = "__start__";
export const END = "__end__";

export type Language = "python" | "javascript" | "shell";

export interface CodeBody {
  readonly kind: "code";
  readonly language: Language;
  /** One Python expression, and not statements. */
  readonly isExpression: boolean;
  readonly source: string;
  readonly render: Rendered<Piece[]>;
  /** Where the value of an expression, or what a shell body prints, is stored. */
  readonly outputKey: string;
  readonly place: Place;
}

export interface ActionBody {
  readonly kind: "action";
  readonly uses: "file.read" | "file.write" | "llm.call";
  readonly parameters: Rendered<Mapping>;
  readonly output: string | Rendered<Mapping> | undefined;
  /** The workflow stores or reads the outcome, so a failed write need not fail the node. */
  readonly isChecked: boolean;
  readonly place: Place;
}

export interface LoopBody {
  readonly kind: "loop";
  readonly condition: Rendered<boolean>;
  readonly body: Body;
  readonly maxIterations: number;
}

export interface FanOutBody {
  readonly kind: "fan_out";
  readonly name: string;
  readonly items: Rendered<unknown>;
  readonly itemKey: string;
  readonly indexKey: string;
  readonly maxConcurrency: Rendered<unknown>;
  readonly failFast: boolean;
  readonly outputKey: string | undefined;
  readonly branch: Body;
  readonly place: Place;
}

export type Body =
  | CodeBody
  | ActionBody
  | LoopBody
  | FanOutBody
  | { readonly kind: "steps"; readonly steps: readonly Body[] }
  | { readonly kind: "subgraph"; readonly workflow: Workflow; readonly input: Rendered<Mapping> };

export interface Route {
  readonly to: string;
  readonly condition: Rendered<boolean> | undefined;
  /** The condition as written, for pictures. */
  readonly label: string | undefined;
  /** Set on a parallel edge. */
  readonly fanIn: string | undefined;
  /** Only because the node is next in the list. */
  readonly isImplicit: boolean;
  readonly place: Place;
}

export interface Workflow {
  readonly name: string;
  readonly nodes: ReadonlyMap<string, Body>;
  /** The ways on from each node, and from START, in the order in which they are tried. */
  readonly routes: ReadonlyMap<string, readonly Route[]>;
  readonly variables: Mapping;
  readonly data: unknown;
  readonly settings: Mapping;
  readonly initialState: Mapping;
  /** Every code body, those of subgraphs too. */
  readonly code: readonly CodeBody[];
}
