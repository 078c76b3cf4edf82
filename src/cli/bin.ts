#!/usr/bin/env node
// The `tea` command. It runs the bundle from V8's code cache, because compiling it is most of tea's start-up time.
import { existsSync, readFileSync, writeFileSync, writeSync } from "node:fs";
import { Script } from "node:vm";

/** Filled in by the build. */
declare const TEA_VERSION: string;

const filename = `${__dirname}/main.cjs`;

if (process.argv.length === 3 && process.argv[2] === "--version") {
  writeSync(1, `${TEA_VERSION}\n`);
} else if (process.env.TEA_DEBUG) {
  // Node applies a source map only to what it loads itself.
  process.setSourceMapsEnabled(true);
  require(filename).commandLine();
} else {
  // A cache takes time to load, so each kind of command has its own. The choice affects only speed.
  const [, , command, file = ""] = process.argv;
  const kind =
    command === "req"
      ? "req"
      : command !== "run"
        ? "main"
        : /\.ya?ml$/.test(file)
          ? "workflow"
          : process.argv.some((word) => /^(--(dot-)?dry-run|-k?nk?)$/.test(word))
            ? "dry-run"
            : "plan";
  const cacheFile = `${__dirname}/${kind}.cache`;
  // V8 passes over a cache that another version of it wrote.
  const cachedData = existsSync(cacheFile) ? readFileSync(cacheFile) : undefined;
  const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData });
  // The build runs a few commands this way, so that the cache holds the functions that they call.
  if (process.env.TEA_BUILD_CACHE) process.on("exit", () => writeFileSync(cacheFile, script.createCachedData()));
  const bundle: { commandLine?: () => void } = {};
  script.runInThisContext()(bundle, require, __filename, __dirname);
  bundle.commandLine?.();
}
