// The three APIs that the scripted model speaks. Each reads a request, and writes a reply or a fault.
// `aside` is the answer to a request that a CLI makes for itself, such as for a title.
import { randomUUID } from "node:crypto";

const newId = (prefix) => `${prefix}_${randomUUID().replaceAll("-", "")}`;
const blocks = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));
const textOf = (content) =>
  blocks(content)
    .map(({ text }) => text ?? "")
    .join("");
const epochIn = (seconds) => Math.ceil(Date.now() / 1000 + seconds);

const messages = {
  path: /^\/v1\/messages(\?|$)/,
  read: (body, { headers }) => ({
    agent: headers["user-agent"].includes("claude") ? "claude" : "opencode",
    model: body.model,
    aside: body.tools?.length ? undefined : "A title",
    items: body.messages
      .filter(({ role }) => role === "user")
      .flatMap(({ content }) => blocks(content))
      .map((block) =>
        block.type === "tool_result" ? { result: textOf(block.content) } : { prompt: block.text ?? "" },
      ),
  }),
  reply({ say, run, tool, input, usage }, { agent, model, body }) {
    const shell = body.tools?.some(({ name }) => name === "shell") ? "shell" : "bash";
    const name = tool ?? (agent === "claude" ? "Bash" : shell);
    const partial_json = JSON.stringify(input ?? { command: run, description: "Run a command" });
    const [content_block, delta, stop_reason] =
      say === undefined
        ? [
            { type: "tool_use", id: newId("toolu"), name, input: {} },
            { type: "input_json_delta", partial_json },
            "tool_use",
          ]
        : [{ type: "text", text: "" }, { type: "text_delta", text: say }, "end_turn"];
    const message = { id: newId("msg"), type: "message", role: "assistant", model, content: [] };
    return [
      { type: "message_start", message: { ...message, usage: { input_tokens: usage.input, output_tokens: 0 } } },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: usage.output } },
      { type: "message_stop" },
    ];
  },
  fail(fault, seconds) {
    const [status, type, message] = {
      401: [401, "authentication_error", "invalid x-api-key"],
      429: [429, "rate_limit_error", "This request would exceed your rate limit."],
      500: [500, "api_error", "Internal server error"],
      "usage limit": [429, "rate_limit_error", "This request would exceed your account's usage limit."],
      context: [400, "invalid_request_error", "prompt is too long: 1200000 tokens > 1000000 maximum"],
    }[fault];
    const limit = {
      "retry-after": seconds,
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-reset": epochIn(seconds),
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
    };
    return {
      status,
      headers: fault === "usage limit" ? limit : {},
      error: { type: "error", error: { type, message } },
    };
  },
};

const responses = {
  path: /^\/v1\/responses$/,
  read: (body) => ({
    agent: "codex",
    model: body.model,
    aside: body.text?.format?.schema?.properties?.title ? '{"title":"A title"}' : undefined,
    items: body.input.flatMap((item) => {
      if (item.type?.endsWith("_call_output")) return [{ result: textOf(item.output) }];
      return item.role === "user" ? blocks(item.content).map(({ text }) => ({ prompt: text ?? "" })) : [];
    }),
  }),
  reply({ say, run, tool, input, usage }, { body }) {
    const [name, given] = [tool ?? "exec_command", JSON.stringify(input ?? { cmd: run, yield_time_ms: 30_000 })];
    // For a model that it does not know, Codex offers each tool by itself, and not through JavaScript.
    const call = body.tools?.some((offered) => offered.name === name)
      ? { type: "function_call", name, arguments: given }
      : { type: "custom_tool_call", name: "exec", input: `text(await tools.${name}(${given}))` };
    const item =
      say === undefined
        ? { ...call, call_id: newId("call") }
        : { type: "message", id: newId("msg"), role: "assistant", content: [{ type: "output_text", text: say }] };
    const id = newId("resp");
    const tokens = { input_tokens: usage.input, output_tokens: usage.output, total_tokens: usage.input + usage.output };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id, usage: tokens } },
    ];
  },
  fail(fault, seconds) {
    if (fault === "context") {
      const error = {
        code: "context_length_exceeded",
        message: "Your input exceeds the context window of this model.",
      };
      return { status: 200, error: { type: "response.failed", response: { id: newId("resp"), error } } };
    }
    const [status, error] = {
      401: [401, { code: "invalid_api_key", message: "Incorrect API key provided." }],
      429: [429, { code: "rate_limit_exceeded", message: "Rate limit reached." }],
      500: [500, { type: "server_error", message: "Internal server error" }],
      "usage limit": [
        429,
        { type: "usage_limit_reached", message: "The usage limit has been reached", resets_at: epochIn(seconds) },
      ],
    }[fault];
    return { status, error: { error } };
  },
};

const gemini = {
  path: /:(streamG|g)enerateContent/,
  read: (body, { url }) => ({
    agent: "gemini",
    model: /models\/([^:]+)/.exec(url)[1],
    aside: url.includes(":generateContent") ? '{"complexity_reasoning":"-","complexity_score":1}' : undefined,
    items: body.contents
      .filter(({ role }) => role === "user")
      .flatMap(({ parts }) => parts)
      .map(({ text, functionResponse }) =>
        functionResponse ? { result: JSON.stringify(functionResponse.response) } : { prompt: text ?? "" },
      ),
  }),
  reply({ say, run, tool, input, usage }) {
    const functionCall = { name: tool ?? "run_shell_command", args: input ?? { command: run } };
    const content = { role: "model", parts: [say === undefined ? { functionCall } : { text: say }] };
    const usageMetadata = {
      promptTokenCount: usage.input,
      candidatesTokenCount: usage.output,
      totalTokenCount: usage.input + usage.output,
    };
    return [{ candidates: [{ content, finishReason: "STOP" }], usageMetadata }];
  },
  fail(fault, seconds) {
    const [code, status, message] = {
      401: [401, "UNAUTHENTICATED", "API key not valid. Please pass a valid API key."],
      429: [429, "RESOURCE_EXHAUSTED", "Resource has been exhausted."],
      500: [500, "INTERNAL", "Internal error encountered."],
      "usage limit": [
        429,
        "RESOURCE_EXHAUSTED",
        `You have exhausted your capacity on this model. Your quota will reset after ${seconds}s.`,
      ],
      context: [
        400,
        "INVALID_ARGUMENT",
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
      ],
    }[fault];
    const quota = [
      {
        "@type": "type.googleapis.com/google.rpc.ErrorInfo",
        reason: "QUOTA_EXHAUSTED",
        domain: "cloudcode-pa.googleapis.com",
      },
      { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: `${seconds}s` },
    ];
    return { status: code, error: { error: { code, status, message, details: fault === "usage limit" ? quota : [] } } };
  },
};

export const FORMATS = [messages, responses, gemini];
