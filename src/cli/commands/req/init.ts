// tea req init
import { createRequirement, type NewRequirement } from "../../../requirement/store/create.ts";
import { type Choice, findRequirement, rootOf } from "../../../requirement/store/find.ts";
import { fireAfter } from "../../../requirement/transition.ts";
import { EXIT, TeaError } from "../../../text/diagnostic.ts";
import { printLines } from "../../../view/style.ts";
import { stderrMessages } from "./messages.ts";

export async function init(
  name: string | undefined,
  flags: Choice & Omit<NewRequirement, "name"> & { from?: string },
): Promise<number> {
  if (name === undefined ? flags.from === undefined : name.trim() === "")
    throw new TeaError("Give the requirement a name", { hint: "As in: tea req init user-auth" });
  if (flags.path !== undefined)
    throw new TeaError("-p names a requirement that exists", {
      hint: "Use -r for the project, or --from for a failed requirement.",
    });
  const failed = flags.from === undefined ? undefined : findRequirement({ root: flags.root, path: flags.from });
  const requirement = await createRequirement(failed?.root ?? rootOf(flags), { ...flags, name }, failed);
  printLines(process.stdout, [requirement.folder]);
  await fireAfter(requirement, undefined, undefined, stderrMessages);
  return EXIT.success;
}
