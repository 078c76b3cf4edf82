// A running node's terminal, at the size that its window has. It takes keys only after a click on its button.

import { Terminal } from "@xterm/xterm";
import { useEffect, useRef, useState } from "preact/hooks";
import { connection } from "./connection.ts";

const FONT = { least: 9, most: 13, widthPerSize: 0.61 };
/** For a phone, whose keyboard lacks them. */
const SPARE_KEYS = { Esc: "\x1b", Tab: "\t", Up: "A", Down: "B", Enter: "\r", "Ctrl-C": "\x03" };

// xterm.js makes style elements and attributes, which the page's policy lets through only in these two ways.
const nonce = document.querySelector<HTMLElement>("script[nonce]")?.nonce ?? "";
const createElement = document.createElement.bind(document);
document.createElement = (name: string, options?: ElementCreationOptions) =>
  Object.assign(createElement(name, options), name === "style" ? { nonce } : {});
HTMLSpanElement.prototype.setAttribute = function (name, value) {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
};

function newTerminal(): Terminal {
  return new Terminal({
    fontFamily: getComputedStyle(document.body).getPropertyValue("--mono"),
    theme: { background: "#0d1117", foreground: "#e6edf3" },
    minimumContrastRatio: 4.5,
    scrollback: 0,
    disableStdin: true,
  });
}

export function NodeTerminal({ window }: { window: string }) {
  const [holder, toggle] = [useRef<HTMLDivElement>(null), useRef<HTMLButtonElement>(null)];
  const [terminal] = useState(newTerminal);
  const [takesKeys, setTakesKeys] = useState(false);
  const told = connection.latest.screen?.screen;
  const screen = told?.window === window ? told : undefined;
  const type = (data: string) => connection.send({ type: "keys", window, data });
  useEffect(() => {
    if (holder.current) terminal.open(holder.current);
    terminal.onData(type);
    terminal.attachCustomKeyEventHandler((event) => {
      if (terminal.options.disableStdin) return false;
      if (!event.ctrlKey || event.key !== "]") return true;
      // Tab and Esc are the node's, so the keyboard needs another way out.
      setTakesKeys(false);
      toggle.current?.focus();
      return false;
    });
    return () => terminal.dispose();
  }, []);
  useEffect(() => {
    if (!screen) return;
    const fitting = Math.floor(((holder.current?.clientWidth ?? 0) - 16) / screen.columns / FONT.widthPerSize);
    terminal.options.fontSize = Math.max(FONT.least, Math.min(FONT.most, fitting));
    terminal.resize(screen.columns, screen.rows);
    terminal.write(screen.drawing);
  }, [screen]);
  useEffect(() => {
    terminal.options.disableStdin = !takesKeys;
    terminal.textarea?.setAttribute("tabindex", takesKeys ? "0" : "-1");
    if (takesKeys) terminal.focus();
  }, [takesKeys]);
  const arrowStart = terminal.modes.applicationCursorKeysMode ? "\x1bO" : "\x1b[";
  const pressSpare = (data: string) => {
    type(/^[AB]$/.test(data) ? arrowStart + data : data);
    // Else the next Space or Enter would press the button again.
    terminal.focus();
  };
  return (
    <>
      <div class="bar terminal-bar">
        <button
          ref={toggle}
          type="button"
          class={takesKeys ? "primary" : undefined}
          onClick={() => setTakesKeys(!takesKeys)}
        >
          {takesKeys ? "Stop typing" : "Type in the terminal"}
        </button>
        {takesKeys &&
          Object.entries(SPARE_KEYS).map(([name, data]) => (
            <button key={name} type="button" onClick={() => pressSpare(data)}>
              {name}
            </button>
          ))}
        <p>
          {takesKeys
            ? "Your keys go to the node. Ctrl-] ends that."
            : screen
              ? "You are only watching."
              : "Waiting for its window…"}
        </p>
      </div>
      <div ref={holder} class={takesKeys ? "screen takes-keys" : "screen"} />
    </>
  );
}
