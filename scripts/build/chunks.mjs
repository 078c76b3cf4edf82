// Splits the code into chunks, by which commands need it, and makes each a function of the one bundle. A chunk is run
// when one of its names is first used, and so is a module of Node's. So nothing may be imported for a side effect.
//
// In a plain bundle every function stands at the top level, so each command has to load them all from the code cache.
// V8 passes over a chunk that is not called. esbuild splits only ES modules, so the imports and exports that it has
// written are rewritten here, in a way that keeps the source map right.
import { basename } from "node:path";
import { build, transform } from "esbuild";

const IMPORT = /^import (?:\{([\w\s,$]*)\} from )?("(?:\.\/[\w-]+\.cjs|node:[\w/]+)");$/gm;
const EXPORT = /^export (?:default )?([^;]*);(?=\s*\/\/# sourceMappingURL=)/m;

/** A name is copied once, which is right as long as no module exports one that it sets later. */
async function asCommonJs(text) {
  const [define, uses] = [{}, new Map()];
  const declared = text
    .replace(IMPORT, (line, names = "", path) => {
      const copies = [...names.matchAll(/([\w$]+)(?: as ([\w$]+))?/g)].map(([, name, local = name]) => {
        const use = `(${local}$copy ??= require(${path}).${name})`;
        // esbuild finds the uses of a name, but can put only another name in their place.
        define[local] = `$use${uses.size}`.padEnd(use.length, "$");
        uses.set(define[local], use);
        return `var ${local}$copy;`;
      });
      return copies.join("") + line.replace(/./g, "");
    })
    .replace(EXPORT, (_, names) => `module.exports = ${names.replace(/(\S+) as ([\w$]+)/g, "$2: $1")};`);
  const { code } = await transform(declared, { define, sourcemap: "inline", sourcesContent: false });
  return code.replace(/\$use\d+\$+/g, (name) => uses.get(name));
}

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
  const texts = new Map(outputFiles.map(({ path, text }) => [`./${basename(path)}`, text]));
  const setup = ({ onResolve, onLoad }) => {
    onResolve({ filter: /^\.\// }, ({ path }) => (texts.has(path) ? { path, namespace: "chunk" } : { external: true }));
    onLoad({ filter: /./, namespace: "chunk" }, async ({ path }) => ({
      contents: await asCommonJs(texts.get(path)),
      resolveDir: "dist",
    }));
  };
  return { plugin: { name: "chunks", setup }, metafile };
}
