// Generates valid DOT as a list of tokens. Names come from small sets, so that nodes and subgraphs recur.

import fc from "fast-check";

type Tokens = fc.Arbitrary<string[]>;

const one = (...choices: string[]): Tokens => fc.constantFrom(...choices).map((token) => [token]);
const sequence = (...parts: Tokens[]): Tokens => fc.tuple(...parts).map((all) => all.flat());
const optional = (part: Tokens): Tokens => fc.oneof(fc.constant<string[]>([]), part);
const repeated = (part: Tokens, minLength: number, maxLength: number): Tokens =>
  fc.array(part, { minLength, maxLength }).map((all) => all.flat());
const keyword = (word: string) => one(word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1));

const stringPieces = [
  "a",
  " ",
  "\n",
  "\t",
  "é",
  "🚀",
  '\\"',
  "\\\\",
  "\\n",
  "\\N",
  "\\\n",
  "//",
  "/*",
  ..."#{}[]<>;=+'$",
];
const string = fc.array(fc.constantFrom(...stringPieces), { maxLength: 5 }).map((pieces) => [`"${pieces.join("")}"`]);
const value = fc.oneof(
  string,
  sequence(string, one("+"), string),
  one("x", "1", "-2.5", ".5", '""', "nodes", '<a "b" <i>c</i>>'),
);
const id = one(..."a b c d e f".split(" "), '"a"', '"a b"', '"node"', "edge_1", "1", "-3", "2.5", "构建", '"b" + ""');
const attribute = sequence(one("command", "cwd", '"cwd"', "x"), one("="), value);
const attributes = repeated(
  sequence(one("["), repeated(sequence(attribute, optional(one(",", ";"))), 0, 3), one("]")),
  1,
  2,
);
const node = sequence(id, optional(repeated(sequence(one(":"), one("p", "ne", '"q r"')), 0, 2)));
const nodeList = sequence(node, optional(repeated(sequence(one(","), node), 0, 2)));

function body(depth: number): Tokens {
  const name = sequence(keyword("subgraph"), optional(one("s", "t", '"s"', "cluster_u")));
  const end = depth === 0 ? nodeList : fc.oneof(nodeList, sequence(optional(name), body(depth - 1)));
  const statement = fc.oneof(
    sequence(end, optional(attributes)),
    sequence(end, repeated(sequence(one("->"), end), 1, 2), optional(attributes)),
    sequence(keyword("node"), attributes),
    fc.oneof(sequence(fc.oneof(keyword("edge"), keyword("graph")), attributes), attribute),
  );
  return sequence(one("{"), repeated(sequence(statement, optional(one(";"))), 0, depth + 3), one("}"));
}

export const digraphTokens = sequence(optional(keyword("strict")), keyword("digraph"), optional(id), body(2));

export const gaps = fc.array(fc.constantFrom("", "", " ", " ", "\n", "\t", '/* } " */', " // [ '\n", "\n# {\n"), {
  minLength: 7,
  maxLength: 11,
});

/** An empty gap is widened where it would join two bare words. */
export function render(tokens: readonly string[], gapCycle: readonly string[]): string {
  const bare = /[\w.\x80-\uffff-]/;
  return tokens
    .map((token, index) => {
      const next = tokens[index + 1] ?? "";
      const joins = bare.test(token.slice(-1)) && bare.test(next.charAt(0)) && next !== "->";
      return token + (gapCycle[index % gapCycle.length] || (joins ? " " : ""));
    })
    .join("");
}
