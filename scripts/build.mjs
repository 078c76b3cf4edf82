// Bundles src into dist. The output is CommonJS, which Node starts sooner and can run from a code cache.
// A command's modules are still evaluated only when that command is asked for.
import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { build } from "esbuild";
import { chunksOf } from "./build/chunks.mjs";
import { fillCodeCaches } from "./build/code-caches.mjs";
import { writeLibrary } from "./build/library.mjs";
import { licencesOf } from "./build/licences.mjs";

const { version } = JSON.parse(readFileSync("package.json", "utf8"));

// As ASCII, the bundle needs no decoding. esbuild leaves regular expressions as they are, and escaping its output
// afterwards would shift the source map.
const escaped = (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
const asAscii = {
  name: "ascii",
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.([cm]?js|ts)$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(/[^\0-\x7f]/g, escaped),
      loader: path.endsWith(".ts") ? "ts" : "js",
    })),
};

// A large library that only the page needs gets a file of its own, so that no other command has to read it.
const APART = { ws: "sockets" };
const require = createRequire(import.meta.url);
const apart = {
  name: "apart",
  setup: ({ onResolve }) =>
    onResolve({ filter: new RegExp(`^(${Object.keys(APART).join("|")})$`) }, ({ path }) => ({
      path: `./${APART[path]}.cjs`,
      external: true,
    })),
};

const forNode = {
  outExtension: { ".js": ".cjs" },
  bundle: true,
  format: "cjs",
  platform: "node",
  target: "node20",
  minify: true,
  // A script that runs from a code cache cannot call import().
  supported: { "dynamic-import": false },
  define: { TEA_VERSION: JSON.stringify(version) },
  metafile: true,
  logLevel: "warning",
};

const SCOPE = "exports, require, __filename, __dirname";

rmSync("dist", { recursive: true, force: true });
const chunks = await chunksOf({
  ...forNode,
  entryPoints: { main: "src/cli/main.ts", index: "src/index.ts" },
  plugins: [asAscii, apart],
  sourcesContent: false,
  // Their comments are not ASCII. LICENSES.txt has all that they say.
  legalComments: "none",
});
const [, ...others] = await Promise.all([
  build({
    ...forNode,
    stdin: {
      contents: `exports.commandLine = () => require("./main.cjs");
        exports.library = () => require("./index.cjs");`,
    },
    outfile: "dist/main.cjs",
    // As a module it runs itself, and as a script it is a function. Wrapping it at each start would copy all of it.
    banner: { js: `((run) => (typeof module === "object" ? run(${SCOPE}) : run))(function (${SCOPE}) {` },
    footer: { js: "});" },
    plugins: [chunks.plugin],
    sourcemap: true,
    sourcesContent: false,
  }),
  build({
    ...forNode,
    entryPoints: {
      tea: "src/cli/bin.ts",
      worker: "src/workflow/bodies/javascript-worker.ts",
      layout: "src/view/graph/layout-worker.ts",
      prerender: "src/view/page/parts/prerender.tsx",
      ...Object.fromEntries(Object.entries(APART).map(([name, file]) => [file, require.resolve(name)])),
    },
    outdir: "dist",
  }),
  build({
    entryPoints: { report: "src/view/page/parts/report-script.tsx", ui: "src/web/page/main.tsx" },
    outdir: "dist",
    bundle: true,
    minify: true,
    metafile: true,
    logLevel: "warning",
  }),
]);

copyFileSync("src/workflow/bodies/worker.py", "dist/worker.py");
writeFileSync(
  "dist/LICENSES.txt",
  licencesOf([chunks, ...others].flatMap(({ metafile }) => Object.keys(metafile.inputs))),
);
writeLibrary();
fillCodeCaches();
