import assert from "node:assert/strict";
import { test } from "node:test";
import { dot, Rig, until } from "../../rig.ts";

const SHOW = "umask; for x in c f n s t; do ulimit -S -$x; ulimit -H -$x; done; node -p 'os.getPriority()'";

for (const flags of ["", "--detach"]) {
  test(`a node has the caller's umask, limits and niceness, and not the server's ${flags}`, async (t) => {
    const rig = new Rig(t);
    const shell = (text) => rig.spawn("bash", ["-c", text]).done;
    await shell("umask 022; ulimit -Sn 200; ulimit -St 5000; tmux new-session -d -s desk");
    rig.write("plan.dot", dot({ a: `{ ${SHOW}; } > part; mv part node` }));
    const limits = "umask 027; ulimit -n 900; ulimit -f 900000; ulimit -Sf 800000; ulimit -Ss 4000";
    await shell(
      `${limits}; nice bash -c "$(cat <<'END'\n{ ${SHOW}; } > caller\nEND\n)"; nice tea run plan.dot ${flags}`,
    );
    await until(() => rig.exists("node"));
    assert.match(rig.read("caller"), /^0027\n/);
    assert.equal(rig.read("node"), rig.read("caller"));
  });
}

test("under a server with a lower hard limit, a node runs with as much as it can have", async (t) => {
  const rig = new Rig(t);
  await rig.spawn("bash", ["-c", "ulimit -n 500; ulimit -Sn 200; tmux new-session -d -s desk"]).done;
  const { nodes } = await rig.runPlan(dot({ a: "ulimit -n" }));
  assert.equal(rig.log(nodes.a), "500\n");
});
