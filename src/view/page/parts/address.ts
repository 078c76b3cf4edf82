// What is shown is in the address, after its `#`, so that each view can be linked to and the Back button works.

import { createContext } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";

type Key = "run" | "node" | "tab" | "at" | "find" | "filter" | "status" | "sort" | "search";
export type Where = { readonly [Each in Key]?: string | undefined };

export interface Address {
  readonly where: Where;
  /** Of this view, with some changes. */
  hrefTo(change: Where): string;
  go(change: Where): void;
  /** Without a step in the history. */
  adjust(change: Where): void;
}

export const addressHash = (where: Where) =>
  `#${new URLSearchParams(Object.entries(where).flatMap(([key, value]) => (value ? [[key, value]] : [])))}`;

/** For each of thousands of nodes. */
export function nodeLinksFrom(where: Where): (id: string) => string {
  const start = addressHash({ ...where, ...openedAt(undefined) });
  return (id) => `${start}${start === "#" ? "" : "&"}node=${encodeURIComponent(id.replace(/\p{Cs}/gu, "\ufffd"))}`;
}

export const openedAt = (node: string | undefined, tab?: string): Where => ({
  node,
  tab,
  at: undefined,
  find: undefined,
});

const whereIn = (hash: string): Where => Object.fromEntries(new URLSearchParams(hash.slice(1)));

/** The default is for a page that is rendered without a browser. */
export const AddressContext = createContext<Address>({ where: {}, hrefTo: addressHash, go() {}, adjust() {} });

export function useBrowserAddress(): Address {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => setHash(location.hash);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return useMemo(() => {
    const hrefTo = (change: Where) => addressHash({ ...whereIn(location.hash), ...change });
    const by = (method: "pushState" | "replaceState") => (change: Where) => {
      history[method](null, "", hrefTo(change));
      setHash(location.hash);
    };
    return { where: whereIn(hash), hrefTo, go: by("pushState"), adjust: by("replaceState") };
  }, [hash]);
}
