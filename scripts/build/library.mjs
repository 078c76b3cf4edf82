// The library's entry and its type declarations. Its code is in the command's bundle, so nothing is shipped twice.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";

// As an ES module, it takes several times as long to load.
const ts = createRequire(import.meta.url)("typescript");

export function writeLibrary() {
  mkdirSync("dist/library");
  for (const name of ["index", "library/types"]) {
    const { outputText, diagnostics } = ts.transpileDeclaration(readFileSync(`src/${name}.ts`, "utf8"), {});
    if (diagnostics.length > 0) throw new Error(`src/${name}.ts: ${diagnostics[0].messageText}`);
    writeFileSync(`dist/${name}.d.ts`, outputText.replaceAll('.ts"', '.js"'));
  }
  const names = [...readFileSync("dist/index.d.ts", "utf8").matchAll(/^export declare function (\w+)/gm)];
  writeFileSync(
    "dist/index.js",
    `import { createRequire } from "node:module";

export const { ${names.map(([, name]) => name).join(", ")} } = createRequire(import.meta.url)("./main.cjs").library();
`,
  );
}
