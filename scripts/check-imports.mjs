// Fails when an import runs up the table of folders in docs/architecture.md, which is the one place that has their order.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const section = /^## Folders\n([\s\S]*?)^## /m.exec(readFileSync("docs/architecture.md", "utf8"))[1];
// Folders that share a row may import each other.
const rows = [...section.matchAll(/^\| (`[^|]+)\|/gm)].slice(1).map(([, cell]) => cell.match(/[\w./]+/g));
const rankOf = (file) => rows.findIndex((folders) => folders.some((folder) => file.startsWith(folder)));

const faults = readdirSync("src", { recursive: true })
  .filter((file) => /\.tsx?$/.test(file))
  .flatMap((file) => {
    if (rankOf(file) === -1) return `src/${file} is in no folder of the table`;
    return [...readFileSync(join("src", file), "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g)]
      .map(([, path]) => join(dirname(file), path))
      .filter((target) => rankOf(target) < rankOf(file))
      .map((target) => `src/${file} imports src/${target}, which is above it`);
  });
for (const fault of faults) console.error(`${fault}; see docs/architecture.md`);
process.exit(faults.length > 0 ? 1 : 0);
