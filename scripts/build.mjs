// Bundles src into dist. Each command becomes its own chunk, so tea loads only what was asked for.
import { readFileSync, rmSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: { tea: "src/cli/main.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  minifyWhitespace: true,
  minifySyntax: true,
  define: { TEA_VERSION: JSON.stringify(JSON.parse(readFileSync("package.json", "utf8")).version) },
  // Bundled CommonJS packages use require() and __filename.
  banner: {
    js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url), __filename = import.meta.filename;',
  },
  logLevel: "warning",
});
