// What tea and a worker tell each other. A fan-out's entries each hold the whole state, so nothing travels twice:
// a value in an entry's state is sent once and referred to, and a reply names what the body left as it was.
import * as z from "zod/mini";
import {
  entriesOf,
  formatJson,
  hasOnlyTextKeys,
  isMapping,
  type Mapping,
  mappingOf,
  mergeMappings,
  parseJson,
} from "../../text/formats/exact-json.ts";
import { isBranchEntry } from "../branch-entry.ts";
import { PythonObject } from "../python/stored.ts";

/** What a template put into a body: its text, for a string literal, and its value, unless that is the text. */
export interface Inserted {
  readonly text: string;
  readonly value?: unknown;
}

export interface Request {
  readonly source: string;
  readonly isExpression: boolean;
  /** What each slot in Python source stands for. */
  readonly values: readonly Inserted[];
  /** Absent when the body is only to be compiled. */
  readonly scope?: { readonly state: Mapping; readonly variables: Mapping };
}

/** A mapping. A number stands for the pair at that place in the request. */
const pairsShape = z.optional(z.array(z.union([z.number(), z.tuple([z.unknown(), z.unknown()])])));

const replyShape = z.object({
  state: pairsShape,
  variables: pairsShape,
  /** The result, if it is a mapping. Its numbers refer to the state. */
  update: pairsShape,
  result: z.optional(z.unknown()),
  error: z.optional(z.string()),
  /** An exception's own text, without its type. */
  reason: z.optional(z.string()),
  /** The error is a refusal of something that The Edge Agent has. */
  isUnsupported: z.optional(z.boolean()),
  exit: z.optional(z.number()),
  /** From 1, within the body. */
  line: z.optional(z.nullable(z.number())),
});
export type SentReply = z.infer<typeof replyShape>;

export interface WorkerReply extends Omit<SentReply, "state" | "variables" | "update"> {
  readonly state?: Mapping | undefined;
  readonly variables?: Mapping | undefined;
  /** The process is gone, and so no reply came. */
  readonly died?: true;
}

const PICKLE_KEY = "__tea_pickle__";
/** No user's data can guess it. */
const SHARED_KEY = `__tea_shared_${Math.random().toString(36).slice(2)}`;
const SHORT_TEXT = 100;

const objectShape = z.object({
  [PICKLE_KEY]: z.string(),
  view: z.unknown(),
  type: z.string(),
  keys: z.optional(z.array(z.unknown())),
  text: z.optional(z.string()),
  repr: z.optional(z.string()),
  truth: z.optional(z.boolean()),
});

// Stored values never change, and every branch of a fan-out is sent the same ones.
const encoded = new WeakMap<object, Buffer>();

/** One request and its reply. */
export class Exchange {
  private readonly shared: unknown[] = [];
  private readonly sharedAt = new Map<unknown, number>();
  private references = 0;

  constructor(private readonly request: Request) {}

  /** Two lines. The first has the key that marks a reference, and the JSON text of each shared value. */
  encode(): (string | Buffer)[] {
    const { scope, ...rest } = this.request;
    const pairs = (mapping: Mapping) =>
      entriesOf(mapping).flatMap(([key, value], at) => [
        `${at > 0 ? "," : ""}[${this.text(key)},`,
        this.bytes(value),
        "]",
      ]);
    const scoped = scope
      ? [',"state":[', ...pairs(scope.state), '],"variables":[', ...pairs(scope.variables), "]"]
      : [];
    const head = this.text(rest).slice(0, -1);
    const texts: string[] = [];
    // The list grows while it is read, where a shared value holds entries itself.
    for (const value of this.shared) texts.push(this.text(value));
    return [`${JSON.stringify([SHARED_KEY, ...texts])}\n${head}`, ...scoped, "}\n"];
  }

  decode(line: string): WorkerReply {
    const isPlain = !line.includes(PICKLE_KEY) && !line.includes(SHARED_KEY);
    const { state, variables, update, ...rest } = replyShape.parse(parseJson(line, isPlain ? undefined : this.unpack));
    const mapping = (pairs: SentReply["state"], sent: Mapping = {}) => {
      const before = entriesOf(sent);
      return (
        pairs && mappingOf(pairs.flatMap((pair) => (typeof pair === "number" ? before.slice(pair, pair + 1) : [pair])))
      );
    };
    const { scope } = this.request;
    return {
      ...rest,
      state: mapping(state, scope?.state),
      variables: mapping(variables, scope?.variables),
      result: mapping(update, scope?.state) ?? rest.result,
    };
  }

  private text(value: unknown): string {
    return formatJson(value, { replace: this.pack });
  }

  private bytes(value: unknown): string | Buffer {
    if (typeof value !== "object" || value === null) return this.text(value);
    const referencesBefore = this.references;
    const bytes = encoded.get(value) ?? Buffer.from(this.text(value));
    if (this.references === referencesBefore) encoded.set(value, bytes);
    return bytes;
  }

  private referenceTo(value: unknown): unknown {
    const isSmall = typeof value === "string" ? value.length < SHORT_TEXT : typeof value !== "object" || value === null;
    if (isSmall) return value;
    this.references++;
    if (!this.sharedAt.has(value)) this.sharedAt.set(value, this.shared.push(value) - 1);
    return { [SHARED_KEY]: this.sharedAt.get(value) };
  }

  private readonly pack = (given: unknown): unknown => {
    if (given instanceof PythonObject) return { [PICKLE_KEY]: given.pickle, view: given.view };
    const value = isBranchEntry(given)
      ? mergeMappings(given, {
          state: mappingOf(entriesOf(given.state).map(([key, item]) => [key, this.referenceTo(item)])),
        })
      : given;
    if (!isMapping(value) || hasOnlyTextKeys(value)) return value;
    return { [PICKLE_KEY]: null, view: mappingOf(Object.entries(value)), keys: entriesOf(value).map(([key]) => key) };
  };

  private readonly unpack = (_: string, value: unknown): unknown => {
    if (!isMapping(value)) return value;
    if (SHARED_KEY in value) return this.shared[Number(value[SHARED_KEY])];
    const object = PICKLE_KEY in value ? objectShape.safeParse(value).data : undefined;
    return object ? new PythonObject(object[PICKLE_KEY], object.view, object) : value;
  };
}
