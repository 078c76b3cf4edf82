// The variables that a node's `env` and `dotenv` give it. The values of a dotenv file are secrets, so no message
// quotes one, and no plan holds one.

import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parse } from "dotenv";
import { readSourceFile } from "../system/files/text-file.ts";
import type { Environment } from "../system/processes/environment.ts";
import { TeaError } from "../text/diagnostic.ts";
import { assignmentsIn, isTeasVariable, wordsIn } from "./attributes/word-lists.ts";
import { counted } from "./faults.ts";
import { MAX_DOTENV_BYTES, MAX_VALUE_BYTES } from "./limits.ts";
import { isTooLong } from "./placeholders/placeholders.ts";
import type { Job } from "./plan.ts";

const BLANK_OR_ASSIGNMENT = /^\s*(#|$|(export\s+)?[\w.-]+(\s*=|:\s))/;
const ASSIGNMENT = /^\s*(?:export\s+)?([\w.-]+)(?:\s*=|:\s)\s*(["'`])?/;
/** Only with braces, since a password may hold a bare `$`. */
const REFERENCE = /\$\{([A-Za-z_]\w*)\}/g;

/** The parser keeps a quote that does not enclose the whole value, as if it were a part of it. */
function keptItsQuote(line: string, variables: Record<string, string>): boolean {
  const [, name = "", quote] = ASSIGNMENT.exec(line) ?? [];
  return quote !== undefined && variables[name]?.[0] === quote;
}

/** Each word of `dotenv` as the name of a file. A `?` at its end makes it optional. */
export const dotenvNamesIn = (text = "") =>
  (wordsIn(text) ?? []).map((word) => ({ name: word.replace(/\?$/, ""), isOptional: word.endsWith("?") }));

/** In the first of the folders that has it. An optional file that none has is left out. */
export function dotenvPaths(name: string, isOptional: boolean, folders: readonly string[]): string[] {
  const paths = folders.map((folder) => resolve(folder, name));
  const found = paths.find(existsSync);
  return found ? [found] : isOptional ? [] : paths.slice(0, 1);
}

/** As they are written. `literal` names those in single quotes. */
function readDotenv(path: string): { variables: Record<string, string>; literal: Set<string> } {
  const { text } = readSourceFile(path, MAX_DOTENV_BYTES);
  const variables = parse(text);
  const own = Object.keys(variables).find(isTeasVariable);
  if (own) throw new TeaError(`${path} sets ${own}, which is tea's own`);
  // The parser passes over a line that it cannot read. One inside a quoted value shows by changing the result.
  const lines = text.split("\n");
  const lost = lines.findIndex(
    (line, index) =>
      !BLANK_OR_ASSIGNMENT.test(line) &&
      isDeepStrictEqual(variables, parse(lines.filter((_, other) => other !== index).join("\n"))),
  );
  if (lost !== -1) throw new TeaError(`Line ${lost + 1} of ${path} is not NAME=value`);
  const open = lines.findIndex((line) => keptItsQuote(line, variables));
  if (open !== -1) {
    const hint = "Put the whole value in quotes, of a kind that it does not hold itself.";
    throw new TeaError(`The value on line ${open + 1} of ${path} opens a quote that does not close at its end`, {
      hint,
    });
  }
  const quotes = new Map(
    lines.flatMap((line) => {
      const [, name, first] = ASSIGNMENT.exec(line) ?? [];
      return name ? [[name, first] as const] : [];
    }),
  );
  return { variables, literal: new Set([...quotes].flatMap(([name, first]) => (first === "'" ? name : []))) };
}

/** A later file wins. A reference has the value that the node gets: that of `stronger`, or else the one above it. */
export function readDotenvs(
  files: readonly string[],
  stronger: Environment,
  onMissing: (message: string) => void = () => {},
): Record<string, string> {
  const all = new Map<string, string>();
  for (const file of files) {
    const { variables, literal } = readDotenv(file);
    for (const [name, written] of Object.entries(variables)) {
      const expand = (_: string, other: string) => {
        const value = (Object.hasOwn(stronger, other) ? stronger[other] : undefined) ?? all.get(other);
        if (value === undefined) onMissing(`${name} in ${file} uses ${other}, which has no value there`);
        return value ?? "";
      };
      const value = literal.has(name) ? written : written.replace(REFERENCE, expand);
      if (isTooLong(value)) throw new TeaError(`${name} in ${file} is longer than ${counted(MAX_VALUE_BYTES)} bytes`);
      all.set(name, value);
    }
  }
  return Object.fromEntries(all);
}

/** A node's `env` and `dotenv`, without the secrets that are in those files. */
export interface VariableSources {
  readonly env: Record<string, string>;
  readonly dotenvFiles: string[];
}

export interface AddedVariables {
  /** Stronger than the caller's environment. */
  readonly env: Record<string, string>;
  /** Weaker than it. These are secrets, which nothing that lasts may hold. */
  readonly dotenv: Record<string, string>;
}

/** `fill` fills in placeholders. It throws a `TeaError` for a file that cannot be used. */
export function variableSources(
  { work, origin }: Job,
  start: { readonly cwd: string; readonly plan_file: string | null },
  fill: (text: string) => string,
): VariableSources {
  const planFile = origin ? resolve(start.cwd, origin.file) : start.plan_file;
  const folders = [resolve(start.cwd, work.cwd ?? "."), planFile ? dirname(planFile) : start.cwd];
  return {
    env: Object.fromEntries((assignmentsIn(work.env ?? "") ?? []).map(([name, value]) => [name, fill(value)])),
    dotenvFiles: dotenvNamesIn(work.dotenv).flatMap(({ name, isOptional }) =>
      dotenvPaths(fill(name), isOptional, folders),
    ),
  };
}

export function addedVariables(environment: Environment, ...parts: Parameters<typeof variableSources>): AddedVariables {
  const { env, dotenvFiles } = variableSources(...parts);
  return { env, dotenv: readDotenvs(dotenvFiles, { ...environment, ...env }) };
}

/** A CLI prefers such a variable to its login. In a dotenv file it is the app's, and the app's account would pay. */
const OF_A_MODEL_SERVICE =
  /^(?:ANTHROPIC|OPENAI|AZURE_OPENAI|GEMINI|GOOGLE|GOOGLE_GEMINI|GOOGLE_GENERATIVE_AI|OPENROUTER|GROQ|MISTRAL|DEEPSEEK|XAI)_(?:API_KEY|AUTH_TOKEN|BASE_URL)$|^(?:CODEX_API_KEY|CLAUDE_CODE_OAUTH_TOKEN)$/;

/** The variable that names those which only the dotenv files give, for an agent at any depth. */
export function appsKeys(
  { env, dotenv }: AddedVariables,
  environment: Environment,
  allowed = "",
): Record<string, string> {
  const isApps = (name: string) => OF_A_MODEL_SERVICE.test(name) && environment[name] === undefined;
  const names = [...appsKeysIn(environment), ...Object.keys(dotenv).filter(isApps)];
  const hidden = names.filter((name) => !(name in env) && !wordsIn(allowed)?.includes(name));
  return names.length > 0 ? { TEA_APP_KEYS: hidden.join(" ") } : {};
}

export const appsKeysIn = ({ TEA_APP_KEYS }: Environment) => TEA_APP_KEYS?.split(" ").filter(Boolean) ?? [];

/** What to add to an environment to take them out. */
export const withoutAppsKeys = (environment: Environment): Environment =>
  Object.fromEntries(appsKeysIn(environment).map((name) => [name, undefined]));
