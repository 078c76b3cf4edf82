import { testRandomRuns } from "./random-run.ts";

testRandomRuns(300);
