// The paths that a workflow names.
import { homedir } from "node:os";
import { askShell } from "../system/processes/tool.ts";

export const isRemote = (path: string) => /^(?!file:)(?:\w+::)*[a-z][\w+.-]*:\/\//i.test(path);

export const remoteRefusal = (path: string) => `The remote file ${path} is not supported`;

export const withoutScheme = (path: string) => path.replace(/^file:\/\//, "");

/** Expands `~` and `~user`. Only a shell can look up another user, and it leaves an unknown one as it is. */
export function withHome(path: string): string {
  return path.replace(/^~([a-z_][\w.-]*)?(?=\/|$)/i, (tilde, user?: string) =>
    user ? askShell(`printf %s ${tilde}`) : homedir(),
  );
}
