// Tells by a variable's name and value whether it holds a secret.

import { existsSync } from "node:fs";
import { addSecret } from "../text/secrets.ts";
import type { Environment } from "./processes/environment.ts";

const SAYS_SO =
  /(?:TOKEN|SECRETS?|PASS(?:WORD|WD|PHRASE)|CREDENTIALS?|(?:API|ACCESS|PRIVATE|SECRET)KEY|(?:^|_)(?:PASS|PAT|AUTH)|_(?:KEY|PWD))(?:_|\d*$)/;
/** Such a variable is about a secret, or is another kind of key. */
const SAYS_OTHERWISE =
  /_(?:FILE|PATH|DIR|SOCK|URL|URI|ENDPOINT|HOST|NAME|USER|USERNAME|TYPE|METHOD|PROVIDER|TTL|LIMIT|HEADER)$|(?:CACHE|SORT|PRIMARY|PARTITION|PUBLIC|PUBLISHABLE|GPG|PROJECT|CONFIG)_KEY/;
const IN_A_URL = /[a-z][a-z0-9+.-]{0,30}:\/\/[^\s/:@]*:([^\s/]+)@/gi;
/**
 * A development database's password, such as `postgres`. Masking it would hide that word wherever it stands.
 * Five consonants in a row are random letters.
 */
const PLAIN_WORD = /^(?!.*[^aeiouyAEIOUY]{5})(?:[A-Z]?[a-z]{1,10}|[A-Z]{1,10})$/;
const LEAST_LENGTH = { byName: 8, inUrl: 4 };

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** `named` are secrets whatever they hold. */
export function secretsIn(variables: Environment, named: readonly string[] = []): string[] {
  const found: string[] = [];
  for (const [name, value = ""] of Object.entries(variables)) {
    if (named.includes(name)) found.push(value);
    const words = name
      .replace(/([a-z])([A-Z])/g, "$1_$2")
      .replace(/\W/g, "_")
      .toUpperCase();
    const isLikely = value.length >= LEAST_LENGTH.byName && SAYS_SO.test(words) && !SAYS_OTHERWISE.test(words);
    // A placeholder that has no value yet is none, nor is the path of a file that has the secret.
    if (
      isLikely &&
      !PLAIN_WORD.test(value) &&
      !/^\{\{.*\}\}$/.test(value) &&
      !(value.startsWith("/") && existsSync(value))
    )
      found.push(value);
    for (const [, password = ""] of value.includes("@") ? value.matchAll(IN_A_URL) : [])
      if (password.length >= LEAST_LENGTH.inUrl && !PLAIN_WORD.test(password)) found.push(password, decoded(password));
  }
  return found;
}

export const learnVariables = (...parts: Parameters<typeof secretsIn>) => secretsIn(...parts).forEach(addSecret);
