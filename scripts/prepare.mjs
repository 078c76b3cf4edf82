// npm's `prepare`. In a global install from a git URL, npm runs it without the dependencies. Installing them here
// would hide that: npm would report success, and leave a link to a folder that it has deleted.
import { createRequire } from "node:module";

try {
  createRequire(import.meta.url).resolve("esbuild");
} catch {
  console.error("tea cannot be built without its dependencies. In a clone, run npm ci first.");
  console.error("From a git URL, run: npm pack URL && npm install -g ./tea-orchestrator-*.tgz");
  process.exit(1);
}
await import("./build.mjs");
