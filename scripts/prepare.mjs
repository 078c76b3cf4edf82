// npm's `prepare`, which builds tea wherever it is installed from source.
//
// For `npm install -g GIT-URL`, npm clones the repository and starts an inner npm to install the clone's dependencies.
// That one inherits `--global`. So it installs none, and links the clone into the global folder instead. The outer npm
// would then unpack tea through that link, into a clone that it is about to delete, and report success.
import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";

const {
  _PACOTE_NO_PREPARE_: isInner,
  npm_config_global_prefix: prefix = "",
  npm_package_name: name = "",
} = process.env;

if (!isInner) {
  if (!existsSync("node_modules/esbuild")) {
    const here = ["--global=false", "--location=project", "--prefix=.", "--dry-run=false"];
    // `npm pack` prints the tarball's name on stdout, and nothing else may go there.
    execFileSync("npm", ["ci", ...here, "--include=dev", "--ignore-scripts"], { stdio: ["ignore", 2, 2] });
  }
  await import("./build.mjs");
  // A clone of the user's own is linked on purpose, by `npm install -g .` or `npm link`.
  const isNpmsClone = /[\\/]git-clone[^\\/]*$/.test(process.cwd());
  const link = join(prefix, "lib/node_modules", name);
  const isLinked = existsSync(link) && lstatSync(link).isSymbolicLink() && realpathSync(link) === realpathSync(".");
  if (isNpmsClone && isLinked) {
    rmSync(link);
    mkdirSync(link);
  }
}
