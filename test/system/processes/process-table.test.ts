import assert from "node:assert/strict";
import { test } from "node:test";
import { isShownIn, parsePs, readFromPs, readProcesses } from "../../../src/system/processes/process-table.ts";
import { Rig, until } from "../../rig.ts";

for (const read of [readProcesses, readFromPs]) {
  test(`${read.name} finds a child with its parent, arguments and environment`, async (t) => {
    const words = ["-e", "setTimeout(Date,612e3);console.log(1)"];
    const running = new Rig(t).spawn(process.execPath, words, { env: { MARK: "<here>" } });
    const { child, done } = running;
    // Until the program has been loaded, it has no arguments.
    await until(() => running.stdout);
    const [entry] = await read([child.pid]);
    assert.equal(entry.parent, process.pid);
    assert.ok(
      entry
        .commandLine()
        .replaceAll("\0", " ")
        .startsWith([process.execPath, ...words].join(" ")),
    );
    assert.match(entry.environment(), /MARK=<here>/);
    child.kill();
    await done;
    assert.deepEqual(await read([child.pid]), []);
  });
}

test("Apple's padded columns are read, and a terminal's processes share a session", () => {
  const entries = parsePs(
    [
      "  501     1   501 Ss   ??       Mon Mar  2 09:05:07 2026     tmux",
      "  610   501   610 Ss+  ttys003  Mon Mar  2 09:05:08 2026     /bin/sh wrapper",
      "  700     1   699 SN   ttys003  Mon Mar  2 09:05:09 2026     sleep 9",
      "  701     1   690 S    ??       Mon Mar  2 09:05:09 2026     sleep 8",
      "  702   610   610 Z+   ttys003  Mon Mar  2 09:05:09 2026     <defunct>",
    ].join("\n"),
  );
  assert.deepEqual(
    entries.map((entry) => [entry.pid, entry.session, entry.commandLine()]),
    [
      [501, 501, "tmux"],
      [610, 610, "/bin/sh wrapper"],
      [700, 610, "sleep 9"],
      [701, 690, "sleep 8"],
    ],
  );
  assert.equal(entries[0].startedAt, Date.UTC(2026, 2, 2, 9, 5, 7));
});

test("text is found as ps escapes it, and other text is not", () => {
  assert.ok(isShownIn("sh PrM-CM-<f M-C\\240 M-CM^D", "Prüf à Ä"));
  assert.ok(isShownIn("sh Pr??f", "Prüf"));
  assert.ok(!isShownIn("sh PrM-CM-6f", "Prüf"));
});
