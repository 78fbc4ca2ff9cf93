// Gives Pi the web tools and the Vertex AI models that Gatepost offers.
import { execFile, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { getBuiltinModel } from "@earendil-works/pi-ai/providers/all";

const UNKNOWN_MODEL = {
  reasoning: false,
  input: ["text"],
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
  contextWindow: 128000,
  maxTokens: 8192,
};
const PLAIN_CHAT = { supportsStore: false, supportsDeveloperRole: false, maxTokensField: "max_tokens" };

export default async function (pi) {
  const relay = spawn(SETUP.python, ["-E", "-P", "-m", "gatepost.surfaces.pi_extras"], {
    stdio: ["pipe", "pipe", "ignore"],
    detached: true, // so that Ctrl-C in Pi's terminal does not reach it; it leaves when its stdin closes
  });
  const offer = await new Promise((resolve) => {
    relay.on("error", (error) => resolve({ problem: error.message }));
    relay.on("close", () => resolve({ problem: "The web tools and Vertex AI did not start. Run `gatepost doctor`." }));
    createInterface(relay.stdout).once("line", (line) => resolve(JSON.parse(line)));
  });
  for (const handle of [relay, relay.stdin, relay.stdout]) handle?.unref();
  pi.on("session_shutdown", () => void relay.stdin.end());

  if (offer.problem) pi.on("session_start", (_, ctx) => ctx.ui.notify(`Gatepost: ${offer.problem}`, "warning"));
  for (const [word, tool] of Object.entries(offer.tools ?? {})) {
    pi.registerTool({ ...tool, label: tool.name, execute: (_, input, signal) => web(word, input, signal) });
  }
  if (offer.models?.length) {
    const models = offer.models.map(model);
    pi.registerProvider("vertex", { name: "Vertex AI", baseUrl: models[0].baseUrl, apiKey: offer.key, models });
  }
}

function web(word, { url, query, offset }, signal) {
  const options = offset ? ["--offset", String(offset)] : [];
  const argv = ["-E", "-P", "-m", "gatepost", "web", word, ...options, "--", url ?? query];
  return new Promise((resolve, reject) =>
    execFile(SETUP.python, argv, { signal }, (error, text, complaint) =>
      error ? reject(new Error(complaint || error.message)) : resolve({ content: [{ type: "text", text }], details: {} }),
    ),
  );
}

// Limits and prices come from Pi's catalogue. Features that only the publisher's own servers have do not.
function model({ id, api, url, like }) {
  const known = getBuiltinModel(...like) ?? UNKNOWN_MODEL;
  const { reasoning, input, cost, contextWindow, maxTokens, thinkingLevelMap } = known;
  const compat = {
    "anthropic-messages": { forceAdaptiveThinking: known.compat?.forceAdaptiveThinking },
    "google-vertex": known.compat,
    "openai-completions": PLAIN_CHAT,
  }[api];
  return { id, name: id, api, baseUrl: url, reasoning, input, cost, contextWindow, maxTokens, thinkingLevelMap, compat };
}
