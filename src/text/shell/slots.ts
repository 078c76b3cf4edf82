// Where a placeholder stands in shell text, and what must replace it there for its value to stay text.

export type Quoting =
  | "bare"
  /** Double quotes, or a heredoc that expands. */
  | "double"
  | "single"
  /** `$'...'` */
  | "dollar-single"
  | "quoted-heredoc"
  /** The text is for a program that is no POSIX shell. */
  | "foreign";

export interface Slot {
  readonly name: string;
  /** Of `{{`, or of the `$` or `\` just before it that would combine with the replacement. */
  start: number;
  end: number;
  /** That `$` or `\`, escaped. */
  lead: string;
  readonly quoting: Quoting;
  /** The shell evaluates the value here, and bash would run a command hidden in it. */
  arithmetic: boolean;
  /** How many command substitutions are around it. */
  readonly level: number;
}

export const PLACEHOLDER = /\{\{([^{}\n]{1,200})\}\}/g;

/** Undefined where no variable is expanded. */
export function referenceTo(variable: string, { quoting, lead }: Slot): string | undefined {
  const reference = `\${${variable}}`;
  switch (quoting) {
    case "bare":
      return `${lead}"${reference}"`;
    case "double":
      return `${lead}${reference}`;
    case "single":
      return `'"${reference}"'`;
    case "dollar-single":
      return `${lead}'"${reference}"$'`;
    case "quoted-heredoc":
    case "foreign":
      return undefined;
  }
}

/** `{{ "{{" }}` writes the braces themselves. */
export const BRACES = /\{\{\s*(["'])(\{\{|\}\})\1\s*\}\}/g;
