import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { after, test } from "node:test";
import { WebSocket } from "ws";
import { needsBrowser, serve, sharedBrowser } from "../browser.ts";
import { dot, HELD, Rig, until } from "../rig.ts";

const open = sharedBrowser(after);

async function ask(url, path, { body = "", ...options } = {}) {
  const [response] = await once(request(new URL(url).origin, { path, agent: false, ...options }).end(body), "response");
  return { code: response.statusCode, headers: response.headers, text: (await response.toArray()).join("") };
}

const connects = (url, options) =>
  new Promise((resolve) => {
    const socket = new WebSocket(url.replace("http", "ws"), options);
    socket.on("open", () => resolve(true) ?? socket.close()).on("error", () => resolve(false));
  });

async function liveRun(t) {
  const rig = new Rig(t);
  const run = rig.startPlan(dot({ a: `echo secret; ${HELD}` }));
  await rig.started("a");
  const { run_id } = await rig.status();
  const { ui, url } = await serve(rig);
  const cancel = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ run: run_id, type: "cancel" }),
  };
  return { rig, run, ui, url, id: run_id, token: new URL(url).search, cancel };
}

test("every request needs the token, the own host and the own origin", async (t) => {
  const { rig, run, url, id, token, cancel } = await liveRun(t);
  assert.match(url, /^http:\/\/127\.0\.0\.1:\d+\/\?token=[\w-]{32}$/);
  const log = `&run=${id}&node=a&attempt=1`;
  const wrongHeaders = [
    { Host: "evil.test" },
    { Host: "localhost.evil.test" },
    { Origin: "http://evil.test" },
    { Origin: "null" },
    { Origin: "http://127.0.0.1:1" },
  ];
  for (const path of ["/", "/ui.js", "/ui.css", "/log", "/find", "/diff", "/act", "/live"]) {
    const options = path === "/act" ? cancel : {};
    for (const query of ["?", "?token=", `?token=${"x".repeat(32)}`, `${token}x`, "?ticket="])
      assert.equal((await ask(url, path + query + log, options)).code, 403, path + query);
    for (const headers of wrongHeaders)
      assert.equal(
        (await ask(url, path + token + log, { ...options, headers: { ...options.headers, ...headers } })).code,
        403,
      );
  }
  const live = url.replace("/?", "/live?");
  assert.deepEqual([await connects(live), await connects(`${live}x`)], [true, false]);
  for (const headers of wrongHeaders) assert.equal(await connects(live, { headers }), false);
  const tunnelled = { headers: { Host: "localhost:9", Origin: "http://localhost:9" } };
  assert.match((await ask(url, `/log${token}${log}`, tunnelled)).text, /secret/);
  rig.finish("a");
  assert.equal((await run.done).code, 0);
});

test("no path of a request names a file, and a bad action changes nothing", async (t) => {
  const { rig, run, url, id, token, cancel } = await liveRun(t);
  for (const path of ["/tea.cjs", "/../plan.dot", "/%2e%2e/plan.dot", "//plan.dot", "/ui.js/../main.cjs", "/act"])
    assert.equal((await ask(url, path + token)).code, 404, path);
  for (const query of [
    `run=../runs/${id}&node=a&attempt=1`,
    `run=${id}&node=../a&attempt=1`,
    `run=${id}&node=a&attempt=../1`,
  ])
    assert.equal((await ask(url, `/log${token}&${query}`)).code, 404, query);
  const post = (body, type = "application/json") =>
    ask(url, `/act${token}`, { ...cancel, body, headers: { "Content-Type": type } });
  assert.deepEqual(
    [(await post(cancel.body, "text/plain")).code, (await post("{")).code, (await post('{"type":"x"}')).code],
    [415, 400, 400],
  );
  const act = async (action) => (await post(JSON.stringify({ run: id, ...action }))).text;
  assert.match(await act({ type: "cancel", node: "a", moment: "running 0 0" }), /false.*has moved on/);
  assert.match(await act({ type: "cancel", node: "--help" }), /false.*no such node/);
  assert.match(await act({ type: "cancel", run: ".." }), /false.*no such run/);
  rig.finish("a");
  assert.equal((await run.done).code, 0);
});

test("a browser is started with a ticket that works once, and a port that is taken is named", async (t) => {
  const rig = new Rig(t);
  rig.write("browser", '#!/bin/sh\necho "$1" >> opened', 0o755);
  const env = { BROWSER: rig.path("browser") };
  const { ui, url } = await serve(rig, [], { env });
  const other = await serve(rig, ["--no-open"], { env });
  const { search } = new URL((await until(() => rig.read("opened"))).trim());
  assert.equal((await ask(url, `/${search}`)).headers.location, `/${new URL(url).search}`);
  assert.equal((await ask(url, `/${search}`)).code, 403);
  assert.notEqual(new URL(other.url).search, new URL(url).search);
  const taken = await rig.tea(["ui", "--port", new URL(url).port]);
  assert.deepEqual([taken.code, /it is in use/.test(taken.stderr)], [1, true]);
  assert.equal((await rig.tea(["ui", "--port", "70000"])).code, 2);
  ui.child.kill("SIGINT");
  assert.deepEqual([(await ui.done).code, rig.read("opened").split("\n").length], [0, 2]);
});

test(
  "another page cannot frame it, listen to it or act, and its own runs no inline script",
  needsBrowser,
  async (t) => {
    const { rig, run, url, cancel } = await liveRun(t);
    let visits = 0;
    const site = createServer((_, response) => response.end(`<p>${++visits}`)).listen(0, "127.0.0.1");
    t.after(() => site.close().closeAllConnections());
    await once(site, "listening");
    const elsewhere = `http://127.0.0.1:${site.address().port}/`;
    const own = await open(t, url);
    await own.shows("plan.dot");
    await own.page.evaluate(
      `document.body.insertAdjacentHTML("beforeend", '<img src="${elsewhere}" onerror="window.ran = 1">')`,
    );
    await until(() => own.troubles.some((text) => /inline event handler/.test(text)));
    assert.deepEqual([await own.page.evaluate("window.ran"), visits], [undefined, 0]);
    assert.doesNotMatch(
      (await ask(url, `/${new URL(url).search}`)).headers["content-security-policy"],
      /unsafe|\*|http/,
    );

    const { page, troubles } = await open(t, elsewhere);
    await page.setContent(`<iframe src="${url}"></iframe>`);
    await until(() => troubles.some((text) => /frame-ancestors/.test(text)));
    const isOpened = await page.evaluate(`(async () => {
    await fetch("${url.replace("/?", "/act?")}", { method: "POST", mode: "no-cors", body: '${cancel.body}' }).catch(() => {});
    const socket = new WebSocket("${url.replace("http", "ws").replace("/?", "/live?")}");
    return new Promise((resolve) => { socket.onopen = () => resolve(true); socket.onerror = () => resolve(false); });
  })()`);
    rig.finish("a");
    assert.deepEqual([isOpened, (await run.done).code], [false, 0]);
  },
);
