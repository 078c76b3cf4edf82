// Loaded into every Node process of a test that plays a Mac: it hides /proc, and names the platform.
const fs = require("node:fs");

Object.defineProperty(process, "platform", { value: "darwin" });
for (const name of ["existsSync", "readFileSync", "readdirSync", "readlinkSync"]) {
  const real = fs[name];
  fs[name] = (path, ...rest) => real(/^\/proc(\/|$)/.test(path) ? `/missing${path}` : path, ...rest);
}
