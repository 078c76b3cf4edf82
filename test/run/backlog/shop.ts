// A repository with stories, and a shell agent that writes a file for each.
import { dot } from "../../rig.ts";
import { Project } from "../../task/project.ts";

export const AUTHOR =
  '[ "$TEA_STEP" != "write test" ] || exit 0; echo "$TEA_NODE" >> "$RIG/ran"; cat > "$RIG/prompt-"{{ item }}; echo work >> {{ item }}.txt';

export class Shop extends Project {
  /** Each story is its id, and then those that it needs. */
  stories(...stories) {
    for (const [id, ...needs] of stories.map((each) => each.split(" ")))
      this.write(`stories/${id}.md`, `---\ntitle: Story ${id}\ndepends_on: [${needs}]\n---\nBuild ${id}.\n`);
    return this;
  }

  plan(more = {}, statements = 'into="night"; schedule=eager; on_failure=keep_going') {
    this.write(
      "plan.dot",
      dot({ s: { backlog: "stories", agent: AUTHOR, test: "test ! -e broken", ...more } }, statements),
    );
    return this;
  }

  /** Resolves with the result, and the stories whose agent worked in it. */
  async night(...args) {
    const before = this.ran().length;
    const ended = await this.startWithResult(["run", ...args]).done;
    return {
      ...ended,
      worked: this.ran()
        .slice(before)
        .map((id) => id.slice(2, -1))
        .sort(),
    };
  }

  subjects(branch = "night") {
    return this.git("log", "--reverse", "--format=%s", `main..${branch}`).split("\n");
  }
}
