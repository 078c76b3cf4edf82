import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readlinkSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { dot } from "../../rig.ts";
import { Project } from "../project.ts";
import { commitFiles, ends, filesOn, NOBODY, needs, task } from "../scenes.ts";

const PYTHON = needs("python3 with venv", "python3", "-c", "import venv");
const EDIT = "echo 'total = 44' > src/shop/__init__.py";
const SEES_EDIT = "python -B -c 'import shop; assert shop.total == 44'";

/** A package with an active virtual environment, into which `install` writes files. */
function installed(t, install: (source: string) => Record<string, string>) {
  const project = new Project(t);
  commitFiles(project, { "src/shop/__init__.py": "total = 3\n" });
  const venv = project.path("../venv");
  execFileSync("python3", ["-m", "venv", "--without-pip", venv]);
  project.env.PATH = `${venv}/bin:${project.env.PATH}`;
  for (const [name, text] of Object.entries(install(project.path("src"))))
    project.write(`${venv}/lib/${readdirSync(`${venv}/lib`)[0]}/site-packages/${name}`, text);
  return project;
}

/** The shape of what setuptools writes for an editable install that is no plain path. */
const finder = (module, folder) => ({
  "__editable__.shop-1.pth": "import __editable___shop_1_finder\n",
  "__editable___shop_1_finder.py": `import importlib.util, sys
MAPPING = {'${module}': '${folder}'}
class Finder:
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py")
sys.meta_path.append(Finder)
`,
});

for (const [kind, install] of Object.entries({
  "a .pth file": (source) => ({ "shop.pth": `${source}\n` }),
  "a finder": (source) => finder("shop", `${source}/shop`),
}))
  test(`with an editable install by ${kind}, a task and a node after it import their own code`, PYTHON, async (t) => {
    const project = installed(t, install);
    const nodes = { edit: task(EDIT, { test: SEES_EDIT }), check: SEES_EDIT };
    await ends(0, project.runPlan(dot(nodes, "into=work; edit -> check"), NOBODY));
    await ends(0, project.sandboxed({ command: EDIT, test: SEES_EDIT }));
  });

test("an editable install under another name fails the task, with the remedy", PYTHON, async (t) => {
  const project = installed(t, (source) => finder("store", `${source}/shop`));
  const { said } = await ends(1, project.sandboxed({ command: EDIT, test: "python -B -c 'import store'" }));
  assert.match(said, /would import store from your checkout/);
  assert.match(said, /pip install -e/);
});

for (const [kind, settings] of Object.entries({
  linked: { setup: 'ln -s "$TEA_CHECKOUT/node_modules" node_modules' },
  copied: { copy: "node_modules" },
}))
  test(`workspace packages in a ${kind} node_modules are the worktree's, and the checkout's links stay`, async (t) => {
    const project = new Project(t);
    commitFiles(project, { ".gitignore": "node_modules/\n", "packages/cart/index.js": "exports.total = 3" });
    project.write("node_modules/other/index.js", "");
    mkdirSync(project.path("node_modules/@shop"));
    symlinkSync("../../packages/cart", project.path("node_modules/@shop/cart"));
    const command = "echo 'exports.total = 44' > packages/cart/index.js";
    const check = `node -e 'require("other"); assert.equal(require("@shop/cart").total, 44)'`;
    await ends(0, project.sandboxed({ ...settings, command, test: check }));
    assert.equal(readlinkSync(project.path("node_modules/@shop/cart")), "../../packages/cart");
    assert.deepEqual(filesOn(project), [".gitignore", "packages/cart/index.js", "shared.txt"]);
  });
