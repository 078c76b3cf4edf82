// A failed run whose labels and output would break a format that took them for markup.
import { dot, Rig } from "../../rig.ts";

// As a label, `&amp;amp;` is the text `&amp;`, which no format may decode a second time.
const NASTY = `<script>alert(1)</script> "q" 'p' ]]> | #(touch x) &amp;amp; \x01\x1b[31m\\ é`;
const NASTY_OUTPUT = String.raw`printf '\033[32mgreen\033[0m </template><img src=http://localhost:1/x> ]]> \140\140\140 \001\377\357\277\276\n'`;

export async function nastyRun(t) {
  const rig = new Rig(t);
  const bad = { label: NASTY, command: `${NASTY_OUTPUT}; exit 3`, retries: 1, retry_delay: 0 };
  const nodes = {
    slow: "sleep 0.1",
    huge: "seq 300000",
    "b&d<": bad,
    last: "true",
    may: { command: "false", allow_failure: true },
  };
  await rig.runPlan(dot(nodes, 'huge -> slow -> "b&d<" -> last'));
  return rig;
}
