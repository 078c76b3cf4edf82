// The options about plans also have a spelling with `dot-`, such as `--dot-timeout`.
import { Option } from "commander";

const NAMES = new Set(
  `max-parallel stop-on-failure keep-going schedule only executor timeout input workflow exec dry-run start-wave
  start-step start-from session socket keep-windows poll-interval tmpdir`.split(/\s+/),
);

/** It sets the same value as the option that it stands for, so the two can be mixed. */
export class DotSpelling extends Option {
  constructor(private readonly plain: Option) {
    super(plain.flags.replace(/^(?:-\w, )?--(no-)?/, "--$1dot-"), plain.description);
    if (plain.argChoices) this.choices(plain.argChoices);
    if (plain.parseArg) this.argParser(plain.parseArg);
  }

  override attributeName(): string {
    return this.plain.attributeName();
  }
}

export function dotSpellingsOf(options: readonly Option[]): Option[] {
  return options.filter((each) => NAMES.has(each.name().replace(/^no-/, ""))).map((each) => new DotSpelling(each));
}
