// The variables that work runs with. Code below the command line is given them, and does not read the process's own.

export type Environment = Readonly<Record<string, string | undefined>>;

export function without(environment: Environment, names: RegExp): Environment {
  return Object.fromEntries(Object.entries(environment).filter(([name]) => !names.test(name)));
}

/** As `os.tmpdir()` finds it. */
export function tempRootOf({ TMPDIR, TMP, TEMP }: Environment): string {
  return TMPDIR || TMP || TEMP || "/tmp";
}

/** What tea keeps for a user across projects. */
export function usersStateFolder({ XDG_STATE_HOME, HOME }: Environment): string | undefined {
  const base = XDG_STATE_HOME || (HOME && `${HOME}/.local/state`);
  return base ? `${base}/tea` : undefined;
}
