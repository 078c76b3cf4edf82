// Writes changed values into YAML text, and leaves its comments, layout and other keys as they are.
import { isDeepStrictEqual } from "node:util";
import { isMap, isNode, isScalar, isSeq, type Node, Pair, parseDocument, Scalar, visit, YAMLMap, YAMLSeq } from "yaml";
import { isMapping } from "./exact-json.ts";

const WORD = /^(?!(?:y|n|yes|no|on|off|true|false|null)$)[A-Za-z][\w.]*$/i;

function styleOf(value: unknown): Scalar.Type {
  return typeof value !== "string" || WORD.test(value) ? Scalar.PLAIN : Scalar.QUOTE_DOUBLE;
}

function commentsIn(...nodes: unknown[]): string[] {
  const comments: string[] = [];
  for (const root of nodes.filter(isNode)) {
    visit(root, {
      Node: (_, node) =>
        void comments.push(...[node.commentBefore, node.comment].filter((each) => typeof each === "string")),
    });
  }
  return comments;
}

function keepComments(parent: Node, ...dropped: unknown[]): void {
  parent.comment = [...commentsIn(...dropped), ...(parent.comment ? [parent.comment] : [])].join("\n") || null;
}

function patchedMap(map: YAMLMap, before: Record<string, unknown>, after: Record<string, unknown>): YAMLMap {
  for (const key of new Set([...Object.keys(after), ...Object.keys(before)])) {
    if (isDeepStrictEqual(before[key], after[key])) continue;
    const pair = map.items.find((item) => isScalar(item.key) && item.key.value === key);
    const value = patched(pair?.value, before[key], after[key]);
    if (pair && value) pair.value = value;
    else if (value) map.items.push(new Pair(new Scalar(key), value));
    else if (pair) keepComments(map, pair.key, map.items.splice(map.items.indexOf(pair), 1)[0]?.value);
  }
  return map;
}

/** Undefined when nothing is left of it. */
function patched(node: unknown, before: unknown, after: unknown): Node | undefined {
  if (after === undefined)
    return isMap(node) && isMapping(before) && patchedMap(node, before, {}).items.length > 0 ? node : undefined;
  let result: Node;
  if (isMapping(after))
    result = patchedMap(isMap(node) ? node : new YAMLMap(), isMap(node) && isMapping(before) ? before : {}, after);
  else if (Array.isArray(after)) {
    const list = isSeq(node) ? node : new YAMLSeq();
    const old: unknown[] = isSeq(node) && Array.isArray(before) ? before : [];
    keepComments(list, ...list.items.slice(after.length));
    list.flow &&= list.items.length > 0;
    list.items = after.map((item, index) =>
      isDeepStrictEqual(old[index], item) ? list.items[index] : patched(list.items[index], old[index], item),
    );
    result = list;
  } else result = Object.assign(new Scalar(String(after)), { type: styleOf(after) });
  if (isNode(node) && result !== node) keepComments(result, node);
  return result;
}

/** `before` is what was read from the text, and `after` what it is to say. */
export function editYaml(text: string, before: Record<string, unknown>, after: Record<string, unknown>): string {
  // Read as text alone, every value that is not changed is written back as it was typed.
  const document = parseDocument<Node>(text, { schema: "failsafe" });
  document.contents = patched(document.contents, before, after) ?? null;
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true, flowCollectionPadding: false });
}
