// The tools, prompts and resources that the suite's server scenarios ask for, on stdio. It is
// stateless (2026-07-28), so the scenarios of the older revision test the gateway's bridging.
import { createInterface } from "node:readline";

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const notify = (kind, params) => send({ method: `notifications/${kind}`, params });
const meta = (params, key) => params._meta?.[`io.modelcontextprotocol/${key}`];

const text = (words) => ({ type: "text", text: words });
const blocks = (...content) => ({ content });
const image = { type: "image", mimeType: "image/png", data: "iVBORw0KGgo=" };
const embedded = (uri) => ({ type: "resource", resource: { uri, mimeType: "text/plain", text: "Embedded" } });
const said = (...contents) => ({ messages: contents.map((content) => ({ role: "user", content })) });

const form = (properties, message = "Fill this in") => ({
  method: "elicitation/create",
  params: { message, requestedSchema: { type: "object", properties } },
});
const nameForm = form({ name: { type: "string" } });
const sample = {
  method: "sampling/createMessage",
  params: { messages: said(text("Say something")).messages, maxTokens: 100 },
};
const roots = { method: "roots/list", params: {} };
const needs = (inputRequests, requestState) => ({ resultType: "input_required", inputRequests, requestState });

/** Asks until every question has an answer. */
const asking =
  (questions, { state, done = (answers) => blocks(text(`state-ok ${JSON.stringify(answers)}`)) } = {}) =>
  (params) => {
    if (params.requestState && params.requestState !== state) throw { code: -32602, message: "The state was changed" };
    const isAnswered = Object.keys(questions).every((key) => typeof params.inputResponses?.[key] === "object");
    return isAnswered ? done(params.inputResponses) : needs(questions, state);
  };

let listener;
let added = 0;
const changing = (list) => () => {
  (list === "tools" ? tools : prompts)[`added_${++added}`] = tools.test_simple_text;
  notify(`${list}/list_changed`, { _meta: { "io.modelcontextprotocol/subscriptionId": listener } });
  return blocks(text("Changed"));
};
const logging = (params) => {
  if (meta(params, "logLevel"))
    for (const data of ["started", "working", "done"]) notify("message", { level: "info", data });
  return blocks(text("Logged"));
};

const options = ["a", "b"];
const titled = options.map((option) => ({ const: option, title: option.toUpperCase() }));
const tools = {
  test_simple_text: () => blocks(text("Simple")),
  test_image_content: () => blocks(image),
  test_audio_content: () => blocks({ type: "audio", mimeType: "audio/wav", data: "UklGRg==" }),
  test_embedded_resource: () => blocks(embedded("test://embedded-resource")),
  test_multiple_content_types: () => blocks(text("Several"), image, embedded("test://mixed-content-resource")),
  test_error_handling: () => ({ ...blocks(text("It failed")), isError: true }),
  test_tool_with_logging: logging,
  test_logging_tool: logging,
  test_tool_with_progress: ({ _meta: { progressToken } }) => {
    for (const progress of [0, 50, 100]) notify("progress", { progressToken, progress, total: 100 });
    return blocks(text("Done"));
  },
  test_sampling: asking({ sample }),
  test_elicitation: asking({ user: form({ username: { type: "string" }, email: { type: "string" } }) }),
  test_streaming_elicitation: asking({ user: nameForm }),
  test_elicitation_sep1034_defaults: asking({
    user: form({
      name: { type: "string", default: "John Doe" },
      age: { type: "integer", default: 30 },
      score: { type: "number", default: 95.5 },
      status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
      verified: { type: "boolean", default: true },
    }),
  }),
  test_elicitation_sep1330_enums: asking({
    user: form({
      untitledSingle: { type: "string", enum: options },
      titledSingle: { type: "string", oneOf: titled },
      legacyEnum: { type: "string", enum: options, enumNames: ["A", "B"] },
      untitledMulti: { type: "array", items: { type: "string", enum: options } },
      titledMulti: { type: "array", items: { anyOf: titled } },
    }),
  }),
  test_missing_capability: (params) => {
    if (meta(params, "clientCapabilities").sampling) return blocks(text("Sampled"));
    throw { code: -32021, message: "It needs sampling", data: { requiredCapabilities: { sampling: {} } } };
  },
  test_trigger_tool_change: changing("tools"),
  test_trigger_prompt_change: changing("prompts"),
  test_input_required_result_elicitation: asking({ user_name: nameForm }),
  test_input_required_result_sampling: asking({ capital_question: sample }),
  test_input_required_result_list_roots: asking({ client_roots: roots }),
  test_input_required_result_request_state: asking({ confirm: nameForm }, { state: "sealed" }),
  test_input_required_result_tampered_state: asking({ confirm: nameForm }, { state: "sealed" }),
  test_input_required_result_multiple_inputs: asking(
    { user_name: nameForm, greeting: sample, client_roots: roots },
    { state: "sealed" },
  ),
  test_input_required_result_multi_round: ({ requestState }) =>
    requestState === "2"
      ? blocks(text("Done"))
      : needs({ [requestState ? "step2" : "step1"]: nameForm }, requestState ? "2" : "1"),
  test_input_required_result_capabilities: (params) =>
    needs(meta(params, "clientCapabilities").elicitation ? { nameForm } : { sample }),
};

const prompts = {
  test_simple_prompt: () => said(text("Simple")),
  test_prompt_with_arguments: (params) => said(text(`${params.arguments.arg1} and ${params.arguments.arg2}`)),
  test_prompt_with_embedded_resource: (params) => said(embedded(params.arguments.resourceUri), text("Read it")),
  test_prompt_with_image: () => said(image, text("Look")),
  test_input_required_result_prompt: asking(
    { user_context: form({ context: { type: "string" } }) },
    { done: () => said(text("Done")) },
  ),
};

const resources = {
  "test://static-text": { mimeType: "text/plain", text: "Static" },
  "test://static-binary": { mimeType: "image/png", blob: image.data },
  "test://watched-resource": { mimeType: "text/plain", text: "Watched" },
};

const described = (names, more) => Object.keys(names).map((name) => ({ name, description: name, ...more?.(name) }));
const listChanged = true;
const capabilities = {
  tools: { listChanged },
  prompts: { listChanged },
  resources: { subscribe: true },
  completions: {},
  logging: {},
};
const methods = {
  "server/discover": () => ({ supportedVersions: ["2026-07-28"], capabilities, ttlMs: 0, cacheScope: "private" }),
  "tools/list": () => ({ tools: described(tools, () => ({ inputSchema: { type: "object" } })) }),
  "tools/call": (params) => tools[params.name](params),
  "prompts/list": () => ({ prompts: described(prompts) }),
  "prompts/get": (params) => prompts[params.name](params),
  "resources/list": () => ({ resources: described(resources, (uri) => ({ uri })) }),
  "resources/templates/list": () => ({
    resourceTemplates: [{ name: "data", uriTemplate: "test://template/{id}/data" }],
  }),
  "resources/read": ({ uri }) => {
    const content = uri.startsWith("test://template/") ? { text: `Data of ${uri}` } : resources[uri];
    if (!content) throw { code: -32602, message: "Resource not found", data: { uri } };
    return { contents: [{ uri, ...content }] };
  },
  "completion/complete": () => ({ completion: { values: ["paris"] } }),
};

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params = {} } = JSON.parse(line);
  if (id === undefined) return;
  if (method === "subscriptions/listen") {
    listener ??= id;
    return notify("subscriptions/acknowledged", {
      notifications: params.notifications,
      _meta: { "io.modelcontextprotocol/subscriptionId": id },
    });
  }
  try {
    send({ id, result: { resultType: "complete", ...methods[method](params) } });
  } catch (error) {
    send({ id, error: { code: -32601, message: "Method not found", ...error } });
  }
});
