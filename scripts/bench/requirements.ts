// Reading requirements. Each has been through six states and a block.
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { type Bench, NODE, TEA } from "./bench.ts";

export async function requirements(bench: Bench): Promise<void> {
  const req = (...words: string[]) => [...TEA, "req", ...words];
  bench.time(req("init", "one"));
  for (const words of ["advance", "block", "resume", ...Array(4).fill("advance --force")])
    bench.time(req(...words.split(" ")));
  const [node, status] = await bench.compare([NODE, req("status")], bench.rounds * 6);
  bench.ratio("tea req status / node -e 0", status, node, 3);
  const folder = join(bench.folder, ".trae/workflow");
  const [first = ""] = readdirSync(folder);
  for (let copy = 1; copy < 1000; copy++)
    cpSync(join(folder, first), join(folder, `${first}-${copy}`), { recursive: true });
  const [peer, list] = await bench.compare([NODE, req("list")], bench.rounds * 2);
  bench.ratio("tea req list over 1,000 requirements / node -e 0", list, peer, 20);
}
