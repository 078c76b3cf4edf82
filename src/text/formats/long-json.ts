// JSON that may be too long for one string.

const PIECE_LENGTH = 1 << 24;

/** What `JSON.stringify` gives, in pieces, for an object that ends with a long list of nodes. */
export function* jsonInPieces({ nodes, ...run }: { nodes: readonly object[] }, indent?: 2): Generator<string> {
  const [open, close] = JSON.stringify({ ...run, nodes: [] }, null, indent).split(/(?=\]\s*\}$)/);
  const margin = indent ? "\n    " : "";
  let text = open ?? "";
  for (const [index, node] of nodes.entries()) {
    text += `${index > 0 ? "," : ""}${margin}${JSON.stringify(node, null, indent).replaceAll("\n", margin)}`;
    if (text.length < PIECE_LENGTH) continue;
    yield text;
    text = "";
  }
  yield `${text}${indent && nodes.length > 0 ? "\n  " : ""}${close}\n`;
}
