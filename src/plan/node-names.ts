// The ids and labels in a plan's file, whatever is wrong with its attributes.

import { readSourceFile } from "../system/files/text-file.ts";
import { attributeOf } from "./dot/graph.ts";
import { readDot } from "./dot/read-dot.ts";
import { FaultList } from "./faults.ts";
import { MAX_PLAN_BYTES } from "./limits.ts";

export function namesIn(file: string): string[] {
  const graph = readDot(new FaultList(readSourceFile(file, MAX_PLAN_BYTES)));
  return graph?.nodes.flatMap((node) => [node.id, attributeOf(node, "label")?.value ?? node.id]) ?? [];
}
