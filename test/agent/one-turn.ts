// Runs one turn inside a rig's namespace, and prints how it went. Its argument is JSON.
import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startTurn } from "../../src/agent/run-turn.ts";

const { message, ...choices } = JSON.parse(process.argv[2]);
const folder = mkdtempSync(join(process.env.HOME, "turn-"));
const streamFile = join(folder, "stream");
const events = [];
const turn = startTurn({
  prompt: "Work",
  permissions: "edit",
  args: [],
  ...choices,
  streamFile,
  scratchFolder: folder,
  child: { tag: `turn-${process.pid}`, signal: AbortSignal.timeout(60_000) },
  onEvent(event) {
    events.push(event);
    if (message && event.kind === "text" && event.text === "First.") turn.say(message);
  },
});
const ending = await turn.ended;
console.log(JSON.stringify({ ending, events, stream: readFileSync(streamFile, { encoding: "utf8", flag: "a+" }) }));
