// The lines that GitHub Actions' runner obeys, and how other text is kept from passing for one.

export const isOnGitHub = (): boolean => process.env.GITHUB_ACTIONS === "true";

/**
 * The runner obeys `::` after any indent, and the older `##[` anywhere in a line. This puts a space into each.
 * `::stop-commands::` would leave the text whole, but stays in force if tea is killed.
 */
export function disarmed(text: string): string {
  if (!text.includes("::") && !text.includes("##[")) return text;
  return (
    text
      // The runner would have hidden this value.
      .replace(/::add-mask::.*/gi, "::add-mask::***")
      .replace(/^([^\S\r\n]*):(?=:)/gm, "$1: ")
      .replaceAll("##[", "## [")
  );
}

/** The same value to a JSON reader. */
export const disarmedJson = (json: string): string => json.replaceAll("##[", "#\\u0023[");

const escaped = (text: string, special: RegExp) => disarmed(text).replace(special, encodeURIComponent);

export function runnerCommand(name: "group" | "endgroup" | "error" | "warning", text = "", title?: string): string {
  const properties = title === undefined ? "" : ` title=${escaped(title, /[%\r\n:,]/g)}`;
  return `::${name}${properties}::${escaped(text, /[%\r\n]/g)}`;
}
