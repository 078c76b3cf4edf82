// Finds the files that globs match. A file that is missed in silence would be a wrong skip, so it tells what it cannot read.

import { type Dirent, lstatSync, readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, relative, resolve } from "node:path";
import { ANY_FOLDERS, excludedBy, type GlobPart, isExclusion, partsOf, withoutBraces } from "../../text/globs.ts";
import { oneLine } from "../../text/printable.ts";
import { reasonOf } from "../system-error.ts";
import { foldersUpFrom } from "./paths.ts";

/** What a run or a commit changes by itself is nobody's source. */
const TEAS_OWN = /(?:^|\/)\.(?:git|tea)(?:\/|$)/;
/** What Node puts for bytes that are not UTF-8. It cannot open such a name again. */
const NOT_UTF8 = "\uFFFD";

export interface GlobOptions {
  /**
   * What a folder that matches gives: all the files in it, or its own name. Without this it gives nothing, unless the
   * glob ends in a slash.
   */
  readonly folders?: "contents" | "name";
  /** A wildcard also matches a dot at the start of a name. */
  readonly hidden?: boolean;
  /** A link is a file of its own, and is not followed. */
  readonly keepsLinks?: boolean;
  /** Is told why some files may be missing. */
  readonly onDoubt?: ((reason: string) => void) | undefined;
}

/** `shown` is its path as the caller gets it. */
interface Entry {
  readonly path: string;
  readonly shown: string;
  readonly isFolder: boolean;
}

const inside = (parent: string, name: string) =>
  parent === "" || parent === "/" ? parent + name : `${parent}/${name}`;

class Search {
  readonly found = new Set<string>();
  /** `**` and the part after it ask for the same folder. */
  private readonly listed = new Map<string, Dirent[]>();
  private readonly patterns = new Map<string, RegExp>();

  constructor(
    private readonly folder: string,
    private readonly isExcluded: (path: string) => boolean,
    private readonly options: GlobOptions,
  ) {}

  add(glob: string): void {
    const [path, shown] = glob.startsWith("/") ? ["/", "/"] : [this.folder, ""];
    this.match({ path, shown, isFolder: true }, partsOf(glob), glob.endsWith("/"));
  }

  private match(entry: Entry, parts: readonly GlobPart[], onlyFolders: boolean): void {
    const part = parts[0];
    if (part === undefined) this.take(entry, onlyFolders);
    if (part === undefined || !entry.isFolder) return;
    const rest = parts.slice(1);
    if (typeof part === "string") {
      const named = this.entryOf(entry, part);
      if (named) this.match(named, rest, onlyFolders);
    } else if (part === ANY_FOLDERS) {
      this.match(entry, rest, onlyFolders);
      if (rest.length === 0 && this.options.folders === "contents" && !onlyFolders) return;
      for (const each of this.entriesOf(entry, this.options.hidden, undefined, rest.length > 0))
        this.match(each, each.isFolder || rest.length > 0 ? parts : rest, onlyFolders);
    } else {
      const pattern = this.patterns.get(part.source) ?? new RegExp(`^${part.source}$`, "u");
      this.patterns.set(part.source, pattern);
      for (const each of this.entriesOf(entry, this.options.hidden || part.startsWithDot, pattern))
        this.match(each, rest, onlyFolders);
    }
  }

  private take(entry: Entry, onlyFolders: boolean): void {
    const { folders } = this.options;
    if (entry.isFolder && folders === "contents")
      for (const each of this.entriesOf(entry, true)) this.take(each, false);
    else if (entry.isFolder ? entry.shown && (onlyFolders || folders) : !onlyFolders) this.found.add(entry.shown);
  }

  private entriesOf(folder: Entry, withHidden: boolean | undefined, pattern?: RegExp, skipsFiles = false): Entry[] {
    const read = () => readdirSync(folder.path, { withFileTypes: true });
    const listing = this.listed.get(folder.path) ?? this.orDoubt(folder.path, read) ?? [];
    this.listed.set(folder.path, listing);
    const entries: Entry[] = [];
    for (const each of listing) {
      const { name } = each;
      if (skipsFiles && each.isFile()) continue;
      if (name[0] === "." && (!withHidden || name === ".git" || name === ".tea")) continue;
      const entry = pattern?.test(name) === false ? undefined : this.entryOf(folder, name, each);
      if (entry && !(entry.isFolder && each.isSymbolicLink() && this.leadsBack(folder, entry))) entries.push(entry);
    }
    return entries;
  }

  private entryOf(folder: Entry, name: string, listed?: Dirent): Entry | undefined {
    const { keepsLinks } = this.options;
    const path = name === ".." ? resolve(folder.path, name) : inside(folder.path, name);
    const kind: Dirent | Stats | undefined =
      listed && (keepsLinks || !listed.isSymbolicLink())
        ? listed
        : this.orDoubt(path, () => (keepsLinks ? lstatSync : statSync)(path, { throwIfNoEntry: false }));
    const isFolder = kind?.isDirectory() === true;
    if (!(isFolder || kind?.isFile() || kind?.isSymbolicLink()) || this.isExcluded(isFolder ? `${path}/` : path))
      return undefined;
    return { path, shown: inside(folder.shown, name), isFolder };
  }

  /** A link to a folder in which the search is just now would be a circle. */
  private leadsBack(folder: Entry, link: Entry): boolean {
    const isCircle = () => {
      const target = realpathSync(link.path);
      return foldersUpFrom(folder.path).some((each) => this.listed.has(each) && realpathSync(each) === target);
    };
    return this.orDoubt(link.path, isCircle) ?? true;
  }

  private orDoubt<T>(path: string, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      const { code = "" } = error as NodeJS.ErrnoException;
      if (!["ENOENT", "ENOTDIR", "ELOOP"].includes(code) || path.includes(NOT_UTF8))
        this.options.onDoubt?.(`${oneLine(relative(this.folder, path) || ".")} cannot be read (${reasonOf(error)})`);
      return undefined;
    }
  }
}

/** Sorted. A path is absolute if its glob is, and else starts at `folder`. `!` excludes, wherever it is in the list. */
export function globFrom(folder: string, globs: readonly string[], options: GlobOptions = {}): string[] {
  const search = new Search(resolve(folder), excludedBy(globs, resolve(folder)), options);
  for (const glob of globs.filter((each) => !isExclusion(each)).flatMap(withoutBraces)) if (glob) search.add(glob);
  return [...search.found].sort();
}

/** For `sources` and their like: sorted, and relative to `folder`. Hidden files count, and a folder is all that is in it. */
export function filesMatching(
  globs: readonly string[],
  folder: string,
  stateFolder: string,
  onDoubt?: (reason: string) => void,
): string[] {
  const found = globFrom(folder, globs, { folders: "contents", hidden: true, onDoubt });
  const [stateName, inState] = [basename(stateFolder), `${stateFolder}/`];
  // One look at all the names spares most lists a look at each.
  const all = found.join("\n");
  if (!/^\/|\.\.\/|\.git|\.tea/m.test(all) && !all.includes(stateName)) return found;
  const direct = (file: string) => (/^\/|(?:^|\/)\.\.\//.test(file) ? relative(folder, resolve(folder, file)) : file);
  const isOwn = (file: string) =>
    TEAS_OWN.test(file) || (file.includes(stateName) && resolve(folder, file).startsWith(inState));
  return [...new Set(found.map(direct))].filter((file) => !isOwn(file)).sort();
}

/** Those that match nothing. A misspelt glob would hide whatever happens to the files that were meant. */
export function idleGlobs(globs: readonly string[], folder: string, stateFolder: string): string[] {
  const exclusions = globs.filter(isExclusion);
  const isIdle = (glob: string) => filesMatching([glob, ...exclusions], folder, stateFolder).length === 0;
  return globs.filter((glob) => !isExclusion(glob) && isIdle(glob));
}
