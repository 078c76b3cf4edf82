// A program that runs turns in a screen, as a task does. `$RIG/say` is a message for the agent, and `$RIG/stop` stops it.
// Its argument is a file with a list of requests. What happens is appended to `$RIG/told`.
import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { startScreenTurn } from "../../../src/agent/interactive/start-screen.ts";

const inRig = (name) => `${process.env.RIG}/${name}`;
const tell = (event) => appendFileSync(inRig("told"), `${JSON.stringify(event)}\n`);
const stop = new AbortController();
let conversation: unknown;

for (const request of JSON.parse(readFileSync(process.argv[2], "utf8"))) {
  const turn = startScreenTurn({
    permissions: "edit",
    args: [],
    conversation,
    streamFile: inRig("stream"),
    scratchFolder: inRig("it's scratch"),
    child: { tag: `screen-${process.pid}`, signal: stop.signal },
    onEvent(event) {
      if (event.kind === "conversation") conversation = event.conversation;
      tell(event);
    },
    ...request,
  });
  const timer = setInterval(() => {
    if (existsSync(inRig("stop"))) stop.abort();
    const text = existsSync(inRig("say")) && readFileSync(inRig("say"), "utf8");
    if (!text) return;
    rmSync(inRig("say"));
    tell({ kind: "said", isHeard: turn.say(text) });
  }, 50);
  tell({ kind: "ending", ending: await turn.ended });
  clearInterval(timer);
}
