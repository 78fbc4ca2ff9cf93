import { unwatchFile, watchFile } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

const ROOT = Symbol.for("gatepost.session"); // helpers in the foreground share their parent's process

// pi-subagents loads no extension into a helper unless it is told to.
async function requireInHelpers(pi, sessionId) {
  const { sourceInfo } = pi.getAllTools().find((tool) => tool.name === "subagent");
  const api = await import(createRequire(sourceInfo.path).resolve("pi-subagents/required-child-extensions"));
  const extensions = [{ id: "gatepost", path: fileURLToPath(import.meta.url) }];
  return api.registerRequiredChildExtensions({ sessionId, extensions });
}

export default async function (pi) {
  if (standsAside) return;
  let parent = process.env.PI_SUBAGENT_CHILD && process.env.PI_SUBAGENT_PARENT_SESSION;
  let required;
  let held = []; // context that waits for an event that can carry it to the model
  let prolonged = false;
  let deafen;

  async function hear(name, ctx, facts) {
    const session = ctx.sessionManager.getSessionId();
    const model = ctx.model && `${ctx.model.provider}/${ctx.model.id}`;
    const where = { session_id: parent || session, agent_id: parent ? session : null, cwd: ctx.cwd, has_ui: ctx.hasUI };
    const answer = await tell({ hook_event_name: name, ...where, model, ...facts }, name === "tool_call");
    if (answer.halt) ctx.abort();
    if (answer.message) pi.sendUserMessage(answer.message, { deliverAs: "steer" });
    if (answer.context) held.push(answer.context);
    if (answer.notice && ctx.hasUI) ctx.ui.notify(answer.notice, "info");
    if (answer.status && ctx.hasUI) ctx.ui.setStatus("gatepost", ctx.ui.theme.fg(answer.colour, answer.status));
    if (answer.model) {
      const [provider, ...id] = answer.model.split("/");
      const wanted = ctx.modelRegistry.find(provider, id.join("/"));
      if (!(wanted && (await pi.setModel(wanted)))) ctx.ui.notify(`Pi cannot use ${answer.model}.`, "warning");
    }
    return answer;
  }

  const due = () => held.splice(0).join("\n\n");
  const note = (content) => ({ customType: "gatepost", content, display: false });
  const call = (event) => ({ tool_name: event.toolName, tool_input: event.input, tool_use_id: event.toolCallId });

  async function request(prompt, source, ctx) {
    prolonged = false;
    const { deny, notice } = await hear("input", ctx, { prompt, source });
    if (!deny) return { action: "continue" };
    if (!ctx.hasUI) console.error(notice || deny);
    else if (!notice) ctx.ui.notify(deny, "info");
    return { action: "handled" };
  }

  pi.on("session_start", async (_, ctx) => {
    const session = ctx.sessionManager.getSessionId();
    parent ||= globalThis[ROOT] !== session && globalThis[ROOT];
    if (parent) return void (await hear("helper_start", ctx));
    globalThis[ROOT] = session;
    required ??= await requireInHelpers(pi, session).catch(() => undefined);
    const last = ctx.sessionManager.getBranch().findLast((entry) => entry.type === "compaction" || entry.customType === "gatepost");
    const { bell } = await hear("session_start", ctx, { source: last?.customType ? "resume" : "startup" });
    deafen?.();
    if (!bell) return;
    const rung = () => hear("bell", ctx).catch(() => {}); // the session may end while the hook runs
    watchFile(bell, { interval: 100, persistent: false }, rung);
    deafen = () => unwatchFile(bell, rung);
  });

  pi.on("session_shutdown", async (_, ctx) => {
    if (parent) return;
    deafen?.();
    delete globalThis[ROOT];
    required = required?.dispose();
    await hear("session_shutdown", ctx);
  });

  pi.on("session_compact", async (_, ctx) => void (parent || (await hear("session_compact", ctx))));
  pi.on("input", (event, ctx) => request(event.text, event.source, ctx));
  pi.on("before_agent_start", () => (held.length ? { message: note(due()) } : undefined));

  pi.on("tool_call", async (event, ctx) => {
    const helpers_gated = Boolean(parent || required);
    const { deny, ask, input } = await hear("tool_call", ctx, { ...call(event), helpers_gated });
    if (deny) return { block: true, reason: deny };
    if (ask && !(await ctx.ui.confirm("Run this call?", ask))) return { block: true, reason: `Declined. ${ask}` };
    overwrite(event.input, input);
  });

  pi.on("tool_result", async (event, ctx) => {
    const text = event.content.filter((part) => part.type === "text");
    await hear("tool_result", ctx, { ...call(event), tool_response: text, error: event.isError });
    // What a script's inner call returns goes to the script, and not to the model.
    if (held.length && !event.parentToolCallId) return { content: [...event.content, { type: "text", text: due() }] };
  });

  pi.on("agent_before_settle", async (event, ctx) => {
    const { deny } = await hear(parent ? "helper_stop" : "agent_before_settle", ctx, { stop_hook_active: prolonged });
    prolonged = Boolean(deny);
    if (deny) return { entries: [...event.entries, { type: "custom_message", ...note(deny) }], continue: true };
  });

  if (SETUP.headless) return;

  pi.registerCommand("gatepost", {
    description: "Switch Gatepost's mode, remember a fact, or start remote control",
    handler: (mode, ctx) => request(`gatepost mode ${mode}`, "interactive", ctx),
  });

  // Without its tools the gate still stands, and `gatepost doctor` says what is wrong.
  const tools = await run([...SETUP.program, "mcp", "--list"], {}).then(JSON.parse, () => []);
  for (const { name, description, inputSchema } of tools) {
    pi.registerTool({
      name: `gatepost_${name}`,
      label: `Gatepost ${name}`,
      description,
      parameters: inputSchema,
      async execute(_, input, signal, __, { cwd }) {
        const options = { cwd, signal, killSignal: "SIGTERM" };
        const { text, isError } = JSON.parse(await run([...SETUP.program, "mcp", "--call", name], input, options));
        if (isError) throw new Error(text);
        return { content: [{ type: "text", text }], details: {} };
      },
    });
  }
}
