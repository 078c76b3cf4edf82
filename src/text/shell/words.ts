// Quotes text for a POSIX shell, and splits text into words as one does.

// No `=`: a first word with one is an assignment, and zsh expands a word that starts with one.
const SAFE_BARE = /^[\w@%+:,./-]+$/;

export function shellQuote(text: string): string {
  return SAFE_BARE.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** Quotes and backslashes work; nothing is expanded. Undefined when a quote is left open. */
export function splitWords(text: string): string[] | undefined {
  const words: string[] = [];
  let word: string | undefined;
  let quote: string | undefined;
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    const next = text.charAt(at + 1);
    if (char === quote) {
      quote = undefined;
    } else if (char === "\\" && next !== "" && (quote === undefined || (quote === '"' && '$`"\\\n'.includes(next)))) {
      if (next !== "\n") word = (word ?? "") + next;
      at++;
    } else if (quote === undefined && (char === "'" || char === '"')) {
      quote = char;
      word ??= "";
    } else if (quote === undefined && " \t\n".includes(char)) {
      if (word !== undefined) words.push(word);
      word = undefined;
    } else {
      word = (word ?? "") + char;
    }
  }
  if (word !== undefined) words.push(word);
  return quote === undefined ? words : undefined;
}
