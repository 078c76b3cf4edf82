// The bar above every view. It also calls for a person, by the page's title and by a notification.

import { useEffect, useRef, useState } from "preact/hooks";
import { addressHash } from "../../view/page/parts/address.ts";
import type { Call } from "../protocol.ts";
import { connection } from "./connection.ts";

const THEMES = ["auto", "light", "dark"];
const LINK_TROUBLES = {
  lost: "The link to tea ui is lost, and the page is trying again. What it shows may be out of date. Runs are not affected.",
  gone: "The link to tea ui is lost: it has ended, or its tunnel has. Runs are not affected. If you start tea ui again, paste its new address here to come back to this view.",
  refused: "tea ui has been started anew. Paste the address that it has printed here to come back to this view.",
};
const OWN_ADDRESS = /(http:\/\/(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?)\/\?token=([\w-]{32})(?![\w-])/;

type RunCall = Call & { readonly run: string };

const hashOfCall = ({ run, node }: RunCall) => addressHash({ run, node });
const permission = () => ("Notification" in window ? Notification.permission : "denied");

function iconOf(colour: string): string {
  const cup = `<path d="M2 5h10v5a4 4 0 0 1-4 4H6a4 4 0 0 1-4-4z" fill="${colour}"/><circle cx="12.500" cy="8.500" r="2" fill="none" stroke="${colour}" stroke-width="1.400"/>`;
  return `data:image/svg+xml,${encodeURIComponent(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 1 16 16">${cup}</svg>`)}`;
}

function notify(call: RunCall): void {
  try {
    const notification = new Notification(`${call.name} needs you`, { body: call.text, tag: call.key });
    notification.onclick = () => {
      focus();
      location.hash = hashOfCall(call);
    };
  } catch {
    // Chrome on Android takes notifications only from a service worker. The title still tells.
  }
}

function useCalling(calls: readonly RunCall[], subject: string | undefined): void {
  const notified = useRef(new Set<string>());
  const title = [calls.length > 0 && `(${calls.length}) Needs you`, subject, "tea"].filter(Boolean).join(" · ");
  // Not in an effect: a hidden tab, which is when it matters, runs those late.
  if (document.title !== title) {
    document.title = title;
    document.querySelector("link[rel=icon]")?.setAttribute("href", iconOf(calls.length > 0 ? "#e0a000" : "#2f9e57"));
  }
  for (const call of permission() === "granted" ? calls : []) {
    if (!notified.current.has(call.key)) notify(call);
    notified.current.add(call.key);
  }
}

/** Where this port has answered, it may be a tunnel's, so only the token is new. */
function comeBack(text: string): void {
  const [, origin, token] = OWN_ADDRESS.exec(text) ?? [];
  if (origin) location.replace(`${connection.link === "refused" ? "" : origin}/?token=${token}${location.hash}`);
}

export function LinkTrouble() {
  const { link } = connection;
  return link === "open" || link === "opening" ? null : (
    <div class="notice failed trouble" role="alert">
      {LINK_TROUBLES[link]}
      {link !== "lost" && (
        <input
          aria-label="New address"
          placeholder="http://127.0.0.1:…/?token=…"
          onInput={({ currentTarget }) => comeBack(currentTarget.value)}
        />
      )}
    </div>
  );
}

export function TopBar({ subject }: { subject: string | undefined }) {
  const list = connection.latest.runs;
  const calls = (list?.runs ?? []).flatMap(({ id: run, calls: own }) => own.map((call) => ({ ...call, run })));
  const [theme, setTheme] = useState(localStorage.getItem("tea-theme") ?? "auto");
  useCalling(calls, subject);
  useEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem("tea-theme", theme);
  }, [theme]);
  return (
    <>
      <nav class="top-bar">
        <a class="home" href={addressHash({})} aria-label="All runs">
          <b>tea</b> <span>{list?.project} / runs</span>
        </a>
        {calls[0] && (
          <a class="badge waiting" href={hashOfCall(calls[0])}>
            {calls.length} {calls.length === 1 ? "needs" : "need"} you
          </a>
        )}
        {permission() === "default" && (
          <button type="button" onClick={() => Notification.requestPermission().then(connection.onChange)}>
            Notify me
          </button>
        )}
        <select aria-label="Theme" value={theme} onInput={({ currentTarget }) => setTheme(currentTarget.value)}>
          {THEMES.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </nav>
      <LinkTrouble />
    </>
  );
}
