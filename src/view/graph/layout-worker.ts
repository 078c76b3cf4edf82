// Runs Graphviz in a thread of its own, which can be ended when it takes too long.
import { parentPort, workerData } from "node:worker_threads";
import { instance } from "@viz-js/viz";

instance().then((viz) => parentPort?.postMessage(viz.renderString(workerData.dot, { format: workerData.format })));
