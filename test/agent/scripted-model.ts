// A model server for Claude Code, Codex, Gemini CLI and opencode, whose replies a test's script decides.
// It keeps no state of a conversation, as each request holds the whole of one. real-agents.ts has an example.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import type { Preset } from "../../src/text/presets.ts";
import { FORMATS } from "./model-formats.ts";

export interface ModelRequest {
  readonly agent: Preset;
  readonly model: string;
  /** What the user has said so far, without what the CLI adds by itself. */
  readonly prompts: string[];
  /** The last of them. */
  readonly prompt: string;
  /** What the commands since that prompt gave. Its length is the number of the step in this turn. */
  readonly results: string[];
  /** The request as it came. */
  readonly body: unknown;
}

export type Fault = 401 | 429 | 500 | "usage limit" | "context";

/**
 * `tool` calls any tool by the name that its CLI has for it. `seconds` is when a 429 or a usage limit lifts.
 * Unless it has `usage`, a reply costs 1000 tokens in and 50 out.
 */
export type Reply =
  | (({ run: string } | { say: string } | { tool: string; input: object }) & { usage?: Tokens })
  | { fail: Fault; seconds?: number };

export interface Tokens {
  readonly input: number;
  readonly output: number;
}

/** A promise holds the reply back. */
export type Script = (request: ModelRequest) => Reply | Promise<Reply>;

/** Gives these replies one after the other, in every turn. After them it says "Done." */
export const steps =
  (...replies: Reply[]): Script =>
  ({ results }) =>
    replies[results.length] ?? { say: "Done." };

const ADDED_BY_CLI = /^\s*(<[a-z][a-z_ -]+>|# AGENTS\.md)/;

export class ScriptedModel {
  /** Those that the script was asked about. Requests for a title and the like are not among them. */
  readonly requests: ModelRequest[] = [];
  readonly server = createServer((request, response) => {
    this.answer(request, response).catch((error) => {
      // A CLI that was stopped may break a request off. Anything else is the script's fault, and fails the test.
      response.destroy();
      if (request.complete) throw error;
    });
  });
  script: Script;

  constructor(script: Script) {
    this.script = script;
  }

  private async answer(incoming, response) {
    const format = FORMATS.find(({ path }) => incoming.method === "POST" && path.test(incoming.url));
    if (!format) return response.writeHead(404).end();
    const body = await json(incoming);
    const { agent, model, items, aside } = format.read(body, incoming);
    const told = items.filter(({ prompt }) => prompt === undefined || !ADDED_BY_CLI.test(prompt));
    const prompts = told.flatMap(({ prompt }) => prompt?.trim() ?? []);
    const sincePrompt = told.slice(told.findLastIndex(({ prompt }) => prompt !== undefined) + 1);
    const request = {
      agent,
      model,
      prompts,
      prompt: prompts.at(-1) ?? "",
      results: sincePrompt.map(({ result }) => result),
      body,
    };
    if (aside === undefined) this.requests.push(request);
    const reply: Reply =
      aside === undefined ? await this.script(request) : { say: aside, usage: { input: 0, output: 0 } };

    if ("fail" in reply) {
      const { status, headers, error } = format.fail(reply.fail, reply.seconds ?? 3600);
      const wait = reply.fail === 429 && reply.seconds !== undefined ? { "retry-after": reply.seconds } : {};
      response.writeHead(status, {
        "content-type": status === 200 ? "text/event-stream" : "application/json",
        ...wait,
        ...headers,
      });
      return response.end(status === 200 ? serverSent(error) : JSON.stringify(error));
    }
    const events = format.reply({ usage: { input: 1000, output: 50 }, ...reply }, request);
    if (incoming.url.includes(":generateContent")) {
      return response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(events[0]));
    }
    response.writeHead(200, { "content-type": "text/event-stream" }).end(events.map(serverSent).join(""));
  }

  close() {
    this.server.close();
    this.server.closeAllConnections();
  }
}

const serverSent = (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
