// The entries that a fan-out leaves. They are known by their keys, so a copy is one too, wherever it is stored.
import { isMapping, type Mapping } from "../text/formats/exact-json.ts";

const KEYS = ["branch", "success", "state", "error", "timing_ms"];

export function isBranchEntry(value: unknown): value is Mapping & { readonly state: Mapping } {
  return isMapping(value) && KEYS.every((key) => Object.hasOwn(value, key)) && isMapping(value.state);
}
