// A run of which this process is the controller.
import { reasonOf } from "../../system/system-error.ts";
import { TeaError } from "../../text/diagnostic.ts";
import type { JournalWriter } from "../store/journal-writer.ts";
import { stateFolder } from "../store/run-folder.ts";
import type { RunResources } from "./resources.ts";

export interface OpenRun {
  readonly journal: JournalWriter;
  readonly resources: RunResources;
}

export async function inStateFolder<T>(write: () => T | Promise<T>): Promise<T> {
  try {
    return await write();
  } catch (error) {
    if (error instanceof TeaError) throw error;
    throw new TeaError(`Cannot keep the run in ${stateFolder()}: ${reasonOf(error)}`, {
      hint: "That folder must be writable and have room. TEA_STATE_DIR moves it.",
    });
  }
}
