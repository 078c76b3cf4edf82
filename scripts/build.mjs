// Bundles src into dist. Each command becomes its own chunk, so tea loads only what was asked for.
import { rmSync } from "node:fs";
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
  loader: { ".sh": "text" },
  // Bundled CommonJS packages call require().
  banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
  logLevel: "warning",
});
