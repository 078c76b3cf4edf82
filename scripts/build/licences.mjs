// The licence of each package that went into a bundle.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** `@viz-js/viz` has these compiled into it. */
const INSIDE_VIZ = `@viz-js/viz contains Graphviz and Expat in object form.
Graphviz is under the Eclipse Public License. Its licence and its source are at https://graphviz.org.
Expat is under the MIT licence. Its licence and its source are at https://libexpat.github.io.`;

export function licencesOf(inputs) {
  const folders = new Set(inputs.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const entries = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const file = readdirSync(folder).find((each) => /^(licen[cs]e|copying)/i.test(each));
    if (!file && !license) throw new Error(`${name} names no licence`);
    const text = file ? readFileSync(join(folder, file), "utf8").trim() : `Its package names the licence ${license}.`;
    return [`${name} ${version}`, text, ...(name === "@viz-js/viz" ? [INSIDE_VIZ] : [])].join("\n\n");
  });
  return `${["tea's bundles contain these packages.", ...entries].join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}
