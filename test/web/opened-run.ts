// A run's page in the browser, and a tunnel to it that can break.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { serve } from "../browser.ts";
import { until } from "../rig.ts";

/** `open` is a shared browser's. With `isTunnelled`, the page goes through a tunnel of its own. */
export const runOpener =
  (open) =>
  async (t, rig, { isTunnelled = false, ...options } = {}) => {
    const { ui, url } = await serve(rig);
    const run = await until(async () => (await rig.status()).run_id);
    const tunnel = isTunnelled ? await tunnelTo(t, url) : undefined;
    const opened = await open(t, `${tunnel?.url ?? url}#run=${run}`, options);
    const { page } = opened;
    const openNode = (name) => page.locator("tbody").getByRole("link", { name, exact: true }).click();
    const nodeIs = (name, status) => page.locator(`#graph .node.${status}`, { hasText: name }).waitFor();
    /** Whether all of the element's lower edge is within the window. */
    const endsInView = (selector) =>
      page
        .locator(selector)
        .first()
        .evaluate((element) => {
          const { bottom } = element.getBoundingClientRect();
          return bottom > 0 && bottom <= element.ownerDocument.defaultView.innerHeight + 1;
        });
    return { ...opened, ui, url, tunnel, openNode, nodeIs, endsInView };
  };

/** A cut tunnel closes its links. A frozen one keeps them, and passes nothing on. */
export async function tunnelTo(t, url) {
  const links = new Set();
  let state = "open";
  const server = createServer((near) => {
    if (state === "cut") return near.destroy();
    const far = connect(new URL(url).port, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      links.add(from);
      from.on("data", (data) => state === "open" && to.write(data));
      from.on("end", () => state === "open" && to.end());
      from.on("error", () => to.destroy());
    }
    return undefined;
  }).listen(0, "127.0.0.1");
  const become = (next, closes) => {
    state = next;
    if (closes) for (const link of links) link.destroy();
  };
  t.after(() => {
    become("cut", true);
    server.close();
  });
  await once(server, "listening");
  return {
    url: url.replace(/:\d+/, `:${server.address().port}`),
    cut: () => become("cut", true),
    freeze: () => become("frozen", false),
    mend: () => become("open", true),
  };
}
