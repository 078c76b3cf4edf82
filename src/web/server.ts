// The server of `tea ui`. It has a fixed set of addresses, and takes no path from a request.

import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { WebSocketServer } from "ws";
import type { Context } from "../run/store/context.ts";
import { loadRun } from "../run/store/find-run.ts";
import { readMasked } from "../secrets/logs.ts";
import { errorCode, reasonOf } from "../system/system-error.ts";
import { EXIT, messageOf, TeaError } from "../text/diagnostic.ts";
import { act, actionShape } from "./actions.ts";
import { newSecret, RequestGuard, safetyHeaders } from "./guard.ts";
import { findInLog } from "./long-logs.ts";
import { changesOf, nodeNamed } from "./node-feed.ts";
import { Project } from "./project.ts";
import { PATHS } from "./protocol.ts";
import { Viewer } from "./viewer.ts";

const LOOPBACK = "127.0.0.1";
const MOST_REQUEST_BYTES = 1 << 20;
const TEXT = "text/plain; charset=utf-8";

export interface UiServer {
  readonly address: string;
  /** It opens the page once. */
  addressForBrowser(): string;
}

function pageHtml(token: string, nonce: string): string {
  return `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>tea</title><link rel="icon" href="data:,"><link rel="stylesheet" href="${PATHS.style}?token=${token}">
<script defer nonce="${nonce}" src="${PATHS.script}?token=${token}"></script><noscript>This page needs JavaScript.</noscript></html>
`;
}

function partsOf({ url = "" }: IncomingMessage): { path: string; query: URLSearchParams } {
  const [path = "", ...query] = url.split("?");
  return { path, query: new URLSearchParams(query.join("?")) };
}

function send(response: ServerResponse, status: number, type: string, body: string | Buffer): void {
  response.writeHead(status, { "Content-Type": type }).end(body);
}

/** What a request names. Its words are only compared with what the journal has. */
function namedIn(project: Project, query: URLSearchParams) {
  const folder = project.folderOf(query.get("run") ?? "");
  const node = folder && nodeNamed(loadRun(folder).state, query.get("node"));
  const attempt = node?.attempts.find(({ number }) => String(number) === query.get("attempt"));
  return { folder, node, attempt: attempt && folder && existsSync(folder.log(attempt.window)) ? attempt : undefined };
}

const sendJson = (response: ServerResponse, value: unknown) =>
  send(response, 200, "application/json", JSON.stringify(value));

async function sendFound(project: Project, query: URLSearchParams, response: ServerResponse): Promise<void> {
  const { folder, attempt } = namedIn(project, query);
  if (!folder || !attempt) return send(response, 404, TEXT, "There is no such log.\n");
  const [text, line] = [query.get("text") ?? "", Number(query.get("line")) || 1];
  return sendJson(response, await findInLog(folder.log(attempt.window), text, line, () => !response.destroyed));
}

async function sendChanges(project: Project, query: URLSearchParams, response: ServerResponse): Promise<void> {
  const { folder, node } = namedIn(project, query);
  return folder && node
    ? sendJson(response, await changesOf(folder, node))
    : send(response, 404, TEXT, "There is no such node.\n");
}

async function sendLog(project: Project, query: URLSearchParams, response: ServerResponse): Promise<void> {
  const { folder, attempt } = namedIn(project, query);
  if (!folder || !attempt) return send(response, 404, TEXT, "There is no such log.\n");
  const name = encodeURIComponent(`${attempt.window}.log`);
  response.writeHead(200, { "Content-Type": TEXT, "Content-Disposition": `attachment; filename*=UTF-8''${name}` });
  return pipeline(maskedParts(folder.log(attempt.window)), response);
}

function* maskedParts(log: string): Generator<Buffer> {
  for (let offset = 0; ; ) {
    const { bytes } = readMasked(log, offset, 2 ** 20);
    if (bytes.length === 0) return;
    offset += bytes.length;
    yield bytes;
  }
}

async function takeAction(project: Project, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { "content-type": type = "", "content-length": length } = request.headers;
  if (!type.startsWith("application/json")) return send(response, 415, TEXT, "An action is JSON.\n");
  if (!(Number(length) <= MOST_REQUEST_BYTES)) return send(response, 413, TEXT, "An action has at most 1 MB.\n");
  const { data: action } = actionShape.safeParse(await json(request).catch(() => undefined));
  if (!action) return send(response, 400, TEXT, "That is no action.\n");
  return sendJson(response, await act(project, action));
}

/** Port 0 is any free one. */
export async function startUi(port: number, context: Context): Promise<UiServer> {
  const [guard, project] = [new RequestGuard(), new Project(context)];
  const [script, style] = ["ui.js", "ui.css"].map((name) => readFileSync(join(__dirname, name)));
  const answer = async (request: IncomingMessage, response: ServerResponse) => {
    const { path, query } = partsOf(request);
    const nonce = newSecret();
    for (const [name, value] of Object.entries(safetyHeaders(nonce))) response.setHeader(name, value);
    if (!RequestGuard.refusalOfSender(request) && guard.takesTicket(query))
      return void response.writeHead(303, { Location: `/?token=${guard.token}` }).end();
    const refusal = guard.refusalOf(request, query);
    if (refusal) return send(response, 403, TEXT, `${refusal}\n`);
    switch (`${request.method === "HEAD" ? "GET" : request.method} ${path}`) {
      case "GET /":
        return send(response, 200, "text/html; charset=utf-8", pageHtml(guard.token, nonce));
      case `GET ${PATHS.script}`:
        return send(response, 200, "text/javascript; charset=utf-8", script ?? "");
      case `GET ${PATHS.style}`:
        return send(response, 200, "text/css; charset=utf-8", style ?? "");
      case `GET ${PATHS.log}`:
        return sendLog(project, query, response);
      case `GET ${PATHS.find}`:
        return sendFound(project, query, response);
      case `GET ${PATHS.diff}`:
        return sendChanges(project, query, response);
      case `POST ${PATHS.act}`:
        return takeAction(project, request, response);
      default:
        return send(response, 404, TEXT, "There is no such page.\n");
    }
  };
  const server = createServer((request, response) =>
    answer(request, response).catch((error) =>
      response.headersSent ? response.destroy() : send(response, 500, TEXT, `${messageOf(error)}\n`),
    ),
  );
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MOST_REQUEST_BYTES });
  server.on("upgrade", (request, socket, head) => {
    const { path, query } = partsOf(request);
    socket.on("error", () => socket.destroy());
    if (path !== PATHS.live || guard.refusalOf(request, query)) socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    else sockets.handleUpgrade(request, socket, head, (opened) => new Viewer(opened, project));
  });
  await once(server.listen(port, LOOPBACK), "listening").catch((error) => {
    const why = errorCode(error) === "EADDRINUSE" ? "it is in use" : reasonOf(error);
    const hint = "Name another with --port, or leave that out for a free one.";
    throw new TeaError(`Cannot listen on port ${port}: ${why}`, { hint, exitCode: EXIT.failure });
  });
  const origin = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`;
  return {
    address: `${origin}/?token=${guard.token}`,
    addressForBrowser: () => `${origin}/?ticket=${guard.newTicket()}`,
  };
}
