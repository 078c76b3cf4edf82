// A running node's terminal, at the size that its window has. It takes keys only after a click on its button.

import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal } from "@xterm/xterm";
import { useEffect, useRef, useState } from "preact/hooks";
import { connection } from "./connection.ts";

const FONT = { least: 9, most: 13, widthPerSize: 0.61, heightPerSize: 1.2 };
/** Of the window, what the dialog's head and the buttons take. */
const ROOM_ABOVE = 150;
/** For a phone, whose keyboard lacks them. */
const SPARE_KEYS = { Esc: "\x1b", Tab: "\t", Up: "\x1b[A", Down: "\x1b[B", Enter: "\r", "Ctrl-C": "\x03" };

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
  const terminal = new Terminal({
    fontFamily: getComputedStyle(document.body).getPropertyValue("--mono"),
    theme: { background: "#0d1117", foreground: "#e6edf3" },
    minimumContrastRatio: 4.5,
    scrollback: 0,
    disableStdin: true,
    // It would send arrow keys.
    altClickMovesCursor: false,
    allowProposedApi: true,
  });
  // tmux gives an emoji two cells.
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  return terminal;
}

export function NodeTerminal({ window }: { window: string }) {
  const [holder, toggle] = [useRef<HTMLDivElement>(null), useRef<HTMLButtonElement>(null)];
  const [terminal] = useState(newTerminal);
  const [room, setRoom] = useState("");
  const [cursor, follows] = [useRef<HTMLDivElement>(null), useRef(true)];
  // Keys are lost in a break, and what is left of a command may be another command. So typing holds for one link only.
  const [linkTyped, setLinkTyped] = useState<number | undefined>(undefined);
  const takesKeys = linkTyped === connection.breaks;
  const setTakesKeys = (isOn: boolean) => setLinkTyped(isOn ? connection.breaks : undefined);
  const typing = useRef(linkTyped);
  typing.current = linkTyped;
  const told = connection.latest.screen?.screen;
  const screen = told?.window === window ? told : undefined;
  const type = (data: string) => {
    follows.current = true;
    if (typing.current === connection.breaks) connection.type(window, data);
  };
  const showCursor = () => follows.current && cursor.current?.scrollIntoView({ block: "nearest", inline: "nearest" });
  /** The wheel scrolls the page. xterm.js would turn it into arrow keys. */
  const onScrolling = (event: Event) => {
    event.stopPropagation();
    follows.current = false;
  };
  useEffect(() => {
    const closed = new AbortController();
    if (holder.current) terminal.open(holder.current);
    terminal.onData(type);
    addEventListener("resize", () => setRoom(`${innerWidth} ${innerHeight}`), { signal: closed.signal });
    for (const name of ["wheel", "touchmove"])
      holder.current
        ?.closest("dialog")
        ?.addEventListener(name, onScrolling, { capture: true, passive: true, signal: closed.signal });
    terminal.attachCustomKeyEventHandler((event) => {
      if (terminal.options.disableStdin) return false;
      if (!event.ctrlKey || event.key !== "]") return true;
      // Tab and Esc are the node's, so the keyboard needs another way out.
      setTakesKeys(false);
      toggle.current?.focus();
      return false;
    });
    return () => {
      closed.abort();
      terminal.dispose();
    };
  }, []);
  useEffect(() => {
    if (!screen) return;
    const byWidth = ((holder.current?.closest(".screen")?.clientWidth ?? 0) - 16) / screen.columns / FONT.widthPerSize;
    const fitting = Math.floor(Math.min(byWidth, (innerHeight - ROOM_ABOVE) / screen.rows / FONT.heightPerSize));
    terminal.options.fontSize = Math.max(FONT.least, Math.min(FONT.most, fitting));
    terminal.resize(screen.columns, screen.rows);
    terminal.write(screen.drawing, () => requestAnimationFrame(showCursor));
  }, [screen, room]);
  useEffect(() => {
    terminal.options.disableStdin = !takesKeys;
    terminal.textarea?.setAttribute("tabindex", takesKeys ? "0" : "-1");
    if (!takesKeys) return;
    terminal.focus();
    follows.current = true;
    showCursor();
  }, [takesKeys]);
  const pressSpare = (data: string) => {
    type(data);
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
          disabled={!screen || connection.isBroken}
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
        {linkTyped !== undefined && !takesKeys && (
          <p class="notice failed" role="alert">
            The link broke, so typing is off. Your last keys may be missing: read the screen before you go on.
          </p>
        )}
      </div>
      <div class={takesKeys ? "screen takes-keys" : "screen"}>
        <div class="sheet-of-cells">
          <div ref={holder} />
          {screen && (
            <div ref={cursor} class="cursor-row" style={{ top: `${(100 * screen.cursorRow) / screen.rows}%` }} />
          )}
        </div>
      </div>
    </>
  );
}
