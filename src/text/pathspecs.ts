// Lists of globs, as attributes have them, turned into git's pathspecs.
import { splitWords } from "./shell/words.ts";

/** git knows no `{a,b}`. */
function withoutBraces(glob: string): string[] {
  const [, start, choices, end] = /^(.*)\{([^{}]*,[^{}]*)\}(.*)$/s.exec(glob) ?? [];
  return choices === undefined ? [glob] : choices.split(",").flatMap((each) => withoutBraces(`${start}${each}${end}`));
}

export function globsIn(list: string | undefined): string[] {
  return (splitWords(list ?? "") ?? []).filter(Boolean).flatMap(withoutBraces);
}

export const isExclusion = (glob: string) => glob.startsWith("!");

/** A glob that matches a folder matches all that is in it. */
export function pathspecsOf(globs: readonly string[]): string[] {
  return globs.flatMap((glob) => {
    const spec = `:(glob${isExclusion(glob) ? ",exclude" : ""})${glob.replace(/^!/, "")}`;
    return [spec, `${spec.replace(/\/+$/, "")}/**`];
  });
}

/** The path that a glob without wildcards names. */
export const unescapedPath = (glob: string) => glob.replace(/\\(.)/g, "$1");
