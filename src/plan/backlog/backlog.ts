// Finds the files of a node's `backlog`, has each read by its kind, and makes the list of the node from them.

import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { globFrom } from "../../system/files/glob.ts";
import { readSourceFile } from "../../system/files/text-file.ts";
import { type Diagnostic, type Source, TeaError } from "../../text/diagnostic.ts";
import { escapeGlob, excludedBy, isExclusion } from "../../text/globs.ts";
import { oneLine, shorten } from "../../text/printable.ts";
import { wordsIn } from "../attributes/word-lists.ts";
import { quoted } from "../faults.ts";
import { type Item, listingFolder } from "../foreach/instances.ts";
import { scopeOf } from "../inner/scope.ts";
import { MAX_PLAN_BYTES } from "../limits.ts";
import { fillPlaceholders, type Scope } from "../placeholders/placeholders.ts";
import type { Job } from "../plan.ts";
import { type BacklogItem, linked, meaningOf } from "./item.ts";
import { readList } from "./lists.ts";
import { readStory } from "./story.ts";
import { readTaskMaster } from "./task-master.ts";

/** The `foreach` that a node with a backlog has, so that all else takes it for a list. */
export const BACKLOG_AXIS = "item=";
const LIST_NAME = /^(?:tasks|todo|checklist|backlog)\.(?:md|markdown)$/i;
const NO_ITEM = /^(?:readme|index)\.md$/i;
/** Where Backlog.md puts what has left `tasks/`. */
const BESIDE = [
  ["../completed", "done"],
  ["../archive/tasks", "dropped"],
  ["../archive", "dropped"],
] as const;
const LONGEST_TITLE = 120;

export interface BacklogPlace extends Scope {
  /** Where the run works. */
  readonly directory: string;
  /** For a run on a branch of its own: its folder in the user's checkout, and when its own was checked out. */
  readonly checkout?: { readonly directory: string; readonly checkedOutAt?: number | undefined } | undefined;
}

export class NoBacklog extends TeaError {}

const timeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
const storiesIn = (folder: string, from: string) =>
  globFrom(resolve(from, folder), ["*.{md,MD,markdown}"]).map((name) => join(folder, name));

function filesAt(path: string, from: string): string[] {
  if (!isFolder(resolve(from, path))) return [path];
  const [list] = ["tasks.json", "tasks.md", "tasks", ".taskmaster/tasks"].filter((name) =>
    existsSync(resolve(from, path, name)),
  );
  return list ? filesAt(join(path, list), from) : storiesIn(path, from);
}

function filesIn(words: readonly string[], from: string): string[] {
  const paths = words
    .filter((word) => !isExclusion(word))
    .flatMap((word) =>
      existsSync(resolve(from, word))
        ? filesAt(word, from)
        : globFrom(from, [word], { folders: "name" })
            .flatMap((path) => filesAt(path, from))
            .filter((path) => /\.(?:md|markdown|json)$/i.test(path)),
    );
  const isExcluded = excludedBy(words, resolve(from));
  return paths
    .map((path) => relative(from, resolve(from, path)))
    .filter((path) => !isExcluded(resolve(from, path)) && !NO_ITEM.test(basename(path)));
}

/** By name, the file to read. A person edits it in the checkout, and a node may have written a newer one on the branch. */
function filesOf(words: readonly string[], folder: string, { directory, checkout }: BacklogPlace): Map<string, string> {
  const pathsIn = (top: string) =>
    filesIn(words, resolve(top, folder)).map((name) => [name, resolve(top, folder, name)] as const);
  const files = new Map(checkout ? pathsIn(checkout.directory) : []);
  const isOnlyOnBranch = files.size === 0;
  for (const [name, path] of pathsIn(directory))
    if (isOnlyOnBranch || timeOf(path) > Math.max(checkout?.checkedOutAt ?? Infinity, timeOf(files.get(name) ?? "")))
      files.set(name, path);
  const order = new Intl.Collator("en", { numeric: true });
  return new Map([...files].sort(([one], [other]) => order.compare(one, other)));
}

const sourceOf = (name: string, path: string): Source => ({
  name,
  text: readSourceFile(path, MAX_PLAN_BYTES).text.replaceAll("\u00a0", " "),
});

function itemsIn(name: string, path: string, isNamedAlone: boolean, tag: string | undefined): BacklogItem[] {
  const source = sourceOf(name, path);
  if (/\.json$/i.test(name)) return readTaskMaster(source, tag);
  const isStory = /^\s*---\s*\n[\s\S]*?^(?:id|status):|^#+ *\W*(?:status|acceptance criteria)\b/im.test(source.text);
  const documents = ["spec.md", "plan.md"].filter((each) => existsSync(join(dirname(path), each)));
  const isList = LIST_NAME.test(basename(name));
  const listed =
    isList || (isNamedAlone && !isStory)
      ? readList(
          source,
          documents.map((each) => join(dirname(name), each)),
        )
      : [];
  if (isList && listed.length === 0)
    throw new TeaError("There is no checkbox in this list", {
      place: { source, offset: 0 },
      hint: 'Write each item as "- [ ] what to do".',
    });
  return listed.length > 0 ? listed : [readStory(source)];
}

/** Several lists each begin with the same ids, so those get the name of their list. */
function apart(items: readonly BacklogItem[], name: string): BacklogItem[] {
  const prefix =
    LIST_NAME.test(basename(name)) || name.endsWith(".json") ? basename(dirname(name)) : basename(name, ".md");
  const own = (id: string) => `${prefix}:${id}`;
  return items.map((item) => ({
    ...item,
    id: own(item.id),
    aliases: item.aliases?.map(own) ?? [],
    needs: item.needs.map((need) => ({ ...need, id: own(need.id) })),
  }));
}

/** Only to know them when another item names one. */
function pastItems(files: ReadonlyMap<string, string>): BacklogItem[] {
  const folders = new Set([...files.values()].map(dirname).filter((folder) => basename(folder) === "tasks"));
  return [...folders].flatMap((folder) =>
    BESIDE.flatMap(([beside, status]) =>
      storiesIn(beside, folder).flatMap((name) => {
        try {
          return { ...readStory(sourceOf(name, resolve(folder, name))), status };
        } catch {
          return [];
        }
      }),
    ),
  );
}

/** The open items, in an order in which they can run. It throws a `TeaError` with the file and line of a fault. */
export function backlogOf(job: Job, around: BacklogPlace): { items: Item[]; warnings: Diagnostic[] } {
  const { backlog = "", backlog_tag } = job.work;
  const fill = (text: string) => fillPlaceholders(text, scopeOf(job, around), job).script;
  const words = (wordsIn(backlog) ?? []).map(fill);
  const files = filesOf(words, listingFolder(job), around);
  if (files.size === 0 && !job.work.allow_empty)
    throw new NoBacklog(`${quoted(words.join(" "))} matches no file`, {
      hint: "Name files, folders or globs from the node's folder.",
    });
  const tag = backlog_tag && fill(backlog_tag).trim();
  const read = [...files].map(([name, path]) => ({
    name,
    items: itemsIn(
      name,
      path,
      words.some((word) => escapeGlob(word) === word && resolve(word) === resolve(name)),
      tag,
    ),
  }));
  const hasSeveralLists = read.filter(({ items }) => items[0]?.isShared).length > 1;
  const all = read.flatMap(({ name, items }) => (hasSeveralLists && items[0]?.isShared ? apart(items, name) : items));
  // An item that goes by its place is known by its text, and by how many before it have the same.
  const counts = new Map<string, number>();
  const keys = new Map(
    all.map(({ id, isByPlace, text, place }) => {
      const same = isByPlace ? `${place.source.name} ${meaningOf(text)}` : "";
      counts.set(same, (counts.get(same) ?? 0) + 1);
      return [
        id,
        isByPlace
          ? `${place.source.name} ${counts.get(same)}`
          : `${tag ?? ""} ${hasSeveralLists ? id.replace(/^[^:]*:/, "") : id}`,
      ];
    }),
  );
  const open = linked([...all, ...pastItems(files)]);
  const items = open.map(({ id, title, text, after, warnings, place, isShared }): Item => {
    const story = {
      title: shorten(oneLine(title), LONGEST_TITLE),
      text,
      after,
      file: place.source.name,
      isShared,
      key: keys.get(id) ?? id,
    };
    return { values: [["item", oneLine(id)]], story: { ...story, warnings: warnings.map(({ message }) => message) } };
  });
  return { items, warnings: open.flatMap(({ warnings }) => warnings) };
}
