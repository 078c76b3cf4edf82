// Splits the code into chunks, by which commands need it, and makes each a function of the one bundle.
//
// In a plain bundle every function stands at the top level, so each command has to load them all from the code cache.
// V8 passes over a chunk that is not called. esbuild splits only ES modules, and its own way from those to CommonJS puts
// every name behind a getter, so the imports and exports that it has written are rewritten here, line for line.
import { basename } from "node:path";
import { build } from "esbuild";

const IMPORT = /^import (?:(\{[\w\s,$]*\}) from )?("\.\/[\w-]+\.cjs");$/gm;
const EXPORT = /^export (?:default )?([^;]*);(?=\s*\/\/# sourceMappingURL=)/m;

/** A name is copied once, which is right as long as no module exports one that it sets later. */
const asCommonJs = (text) =>
  text
    .replace(IMPORT, (_, names = "{}", path) => `const ${names.replaceAll(" as ", ": ")} = require(${path});`)
    .replace(EXPORT, (_, names) => `module.exports = ${names.replace(/(\S+) as ([\w$]+)/g, "$2: $1")};`);

/** Returns the plugin through which a second build finds each entry point as `./NAME.cjs`. */
export async function chunksOf(options) {
  const { outputFiles, metafile } = await build({
    ...options,
    format: "esm",
    splitting: true,
    supported: {},
    minify: false,
    sourcemap: "inline",
    outdir: "dist",
    write: false,
  });
  const texts = new Map(outputFiles.map(({ path, text }) => [`./${basename(path)}`, asCommonJs(text)]));
  const setup = ({ onResolve, onLoad }) => {
    onResolve({ filter: /^\.\// }, ({ path }) => (texts.has(path) ? { path, namespace: "chunk" } : { external: true }));
    onLoad({ filter: /./, namespace: "chunk" }, ({ path }) => ({ contents: texts.get(path), resolveDir: "dist" }));
  };
  return { plugin: { name: "chunks", setup }, metafile };
}
