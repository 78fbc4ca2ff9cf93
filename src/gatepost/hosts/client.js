import { execFile } from "node:child_process";

const standsAside = !SETUP.headless && Boolean(process.env.GATEPOST_HEADLESS);

function run([program, ...args], input, options) {
  return new Promise((resolve, reject) => {
    const limits = { maxBuffer: Infinity, killSignal: "SIGKILL", ...options };
    const child = execFile(program, args, limits, (error, stdout, stderr) => {
      if (error) reject(Object.assign(error, { said: stderr.trim() }));
      else resolve(stdout);
    });
    child.stdin.on("error", () => {}); // its exit status says more than a broken pipe
    child.stdin.end(JSON.stringify(input));
  });
}

// Never throws.
async function tell(payload, gating = false) {
  try {
    return JSON.parse((await run(SETUP.hook, payload, { cwd: "/", timeout: SETUP.seconds * 1000 })) || "{}");
  } catch (error) {
    const said = error.said || `Gatepost's hook failed (${error.message}). The person can run \`gatepost doctor\`.`;
    return gating ? { deny: said } : { notice: said };
  }
}

// Both hosts keep their own reference to a call's input, so it has to change in place.
function overwrite(target, source) {
  if (!source) return;
  for (const key of Object.keys(target)) delete target[key];
  Object.assign(target, source);
}
