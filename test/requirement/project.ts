// A project with requirements, driven through the built tea or, where there are many steps, in this process.
import { join } from "node:path";
import { parse } from "yaml";
import { createRequirement } from "../../src/requirement/store/create.ts";
import { transition } from "../../src/requirement/transition.ts";
import { Rig } from "../rig.ts";

export const SILENCE = { tell() {}, alert() {}, request() {}, warn() {} };

export class Project extends Rig {
  req(...words) {
    return this.tea(["req", ...words]);
  }

  /** A new requirement, forced forward to this state. */
  async at(state, wish = {}) {
    this.location = await createRequirement(this.cwd, { name: "thing", ...wish });
    while (this.record().status !== state) await transition(this.location, "forward", { force: true }, SILENCE);
    return this;
  }

  file(name) {
    return join(this.location.folder, name);
  }

  put(name, text) {
    this.write(this.file(name), text);
  }

  text(name = "workflow.yaml") {
    return this.read(this.file(name));
  }

  record() {
    return parse(this.text());
  }
}
