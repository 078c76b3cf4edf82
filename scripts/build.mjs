// Bundles src into dist. The output is CommonJS, which Node starts sooner and can run from a code cache.
// A command's modules are still evaluated only when that command is asked for.
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, rmSync } from "node:fs";
import { build } from "esbuild";

const { version } = JSON.parse(readFileSync("package.json", "utf8"));

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: {
    tea: "src/cli/bin.ts",
    main: "src/cli/main.ts",
    worker: "src/workflow/bodies/javascript-worker.ts",
    layout: "src/view/graph/layout-worker.ts",
  },
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  format: "cjs",
  platform: "node",
  target: "node20",
  minify: true,
  // A script that runs from a code cache cannot call import().
  supported: { "dynamic-import": false },
  // nunjucks asks for it only to watch template files, which tea has none of.
  external: ["chokidar"],
  define: { TEA_VERSION: JSON.stringify(version) },
  logLevel: "warning",
});

await build({
  entryPoints: ["src/view/report/page/report.ts", "src/view/report/page/report.css"],
  outdir: "dist",
  bundle: true,
  minify: true,
  logLevel: "warning",
});

copyFileSync("src/workflow/bodies/worker.py", "dist/worker.py");

const WARM_UP = [
  ["run", "fixtures/plans/demo.dot", "--dot-dry-run"],
  ["runs", "--json"],
  ["status"],
  ["req", "status", "-p", "test/stored/requirements/by-hand"],
  ["validate", "fixtures/workflows/bmad-full-cycle.yaml"],
];
for (const words of WARM_UP) {
  const env = { ...process.env, TEA_BUILD_CACHE: "1", TEA_STATE_DIR: "test/stored" };
  execFileSync(process.execPath, ["dist/tea.cjs", ...words], { env, stdio: ["ignore", "ignore", "inherit"] });
}
