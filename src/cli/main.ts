#!/usr/bin/env node
// The entry point. It answers --version without loading anything else.

/** Filled in by the build. */
declare const TEA_VERSION: string;

if (process.argv.length === 3 && process.argv[2] === "--version") {
  process.getBuiltinModule("fs").writeSync(1, `${TEA_VERSION}\n`);
} else {
  const { execute } = await import("./execute.ts");
  await execute(TEA_VERSION);
}
