// Errors from the operating system, in words that a user can act on.
import { getSystemErrorMap } from "node:util";
import { messageOf, TeaError } from "../text/diagnostic.ts";

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** `no such file or directory`, without the name of the system call. */
export function reasonOf(error: unknown): string {
  const errno = error instanceof Error && "errno" in error ? Number(error.errno) : 0;
  return getSystemErrorMap().get(errno)?.[1] ?? messageOf(error);
}

export function unlessMissing<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** For reading what can be made again, or whose damage another reader reports. */
export function ifSound<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Runs an exclusive creation. False when someone else was first. */
export function createdFirst(create: () => void): boolean {
  try {
    create();
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  }
}

/** Also for an error that has such a one as its cause. */
export function isDiskFull(error: unknown): boolean {
  if (["ENOSPC", "EDQUOT", "EFBIG"].includes(errorCode(error) ?? "")) return true;
  return error instanceof Error && error.cause !== undefined && isDiskFull(error.cause);
}

/** Names the folder in which a write has failed. One that was named further in stays, since that is the one that is full. */
export function writeFault(error: unknown, what: string, howToMove: string): TeaError {
  if (error instanceof TeaError) return error;
  const hint = `That folder must be writable and have room. ${howToMove}`;
  return Object.assign(new TeaError(`${what}: ${reasonOf(error)}`, { hint }), { cause: error });
}
