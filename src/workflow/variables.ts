// A workflow's `variables`: one mapping for the whole run, which bodies may change, in any branch.
import { entriesOf, type Mapping, mappingOf, mergeMappings } from "../text/formats/exact-json.ts";
import type { CodeBody } from "./workflow.ts";

const CHANGES = [
  /\bvariables(?:\.\w+)*(?:\[.*\](?:\.\w+)*)?\s*(?:[-+*/|?]{0,2}=(?!=)|\+\+|--)/,
  /\bvariables\b.*\.(?:append|extend|insert|add|update|setdefault|pop|remove|clear|push|shift|sort)\(/,
  /(?:\bdel |\bdelete |\+\+|--)variables\b/,
];

export class Variables {
  private lastTurn: Promise<unknown> = Promise.resolve();

  constructor(public current: Mapping) {}

  /** Each body has a copy, so those that plainly change it take turns. A counter would otherwise lose counts. */
  inTurn<T>({ source, language }: CodeBody, run: () => Promise<T>): Promise<T> {
    if (language === "shell" || !CHANGES.some((change) => change.test(source))) return run();
    const turn = this.lastTurn.then(run);
    this.lastTurn = turn.catch(() => undefined);
    return turn;
  }

  /** Takes over what a body changed in its copy. Returns a name that another changed meanwhile, and then takes nothing. */
  adopt(given: Mapping, left: Mapping): string | undefined {
    const changed = Object.keys({ ...given, ...left }).filter((name) => given[name] !== left[name]);
    const contested = changed.find((name) => this.current[name] !== given[name]);
    if (changed.length === 0 || contested !== undefined) return contested;
    const only = (mapping: Mapping, isWanted: (name: string) => boolean) => {
      const wanted = Object.keys(mapping).map(isWanted);
      return mappingOf(entriesOf(mapping).filter((_, at) => wanted[at]));
    };
    this.current = mergeMappings(
      only(this.current, (name) => Object.hasOwn(left, name) || !changed.includes(name)),
      only(left, (name) => changed.includes(name)),
    );
    return undefined;
  }
}
