// The entry point of the bundle.
import { execute } from "./execute.ts";

/** Filled in by the build. */
declare const TEA_VERSION: string;

execute(TEA_VERSION);
