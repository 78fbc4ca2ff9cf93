// Hands a Node that was not started through PATH, as Yarn's is not, to launcher.py if it may be a
// test runner. NODE_OPTIONS loads this file.
const { spawnSync } = require("child_process");
const { isMainThread } = require("worker_threads");
const path = require("path");

const wasLaunched = process.env.GATEPOST_LAUNCHED === String(process.pid);
if (process.env.GATEPOST_TEST_RUN && isMainThread && !wasLaunched && !process.send) {
  const { runners } = require("../plan.json");
  const script = path.basename(process.argv[1] || "");
  const isNamed = Object.keys(runners).some((name) => script.includes(name));
  if (isNamed || process.execArgv.includes("--test")) {
    const argv = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
    const { status } = spawnSync(path.join(__dirname, "../launch"), argv, { stdio: "inherit" });
    process.exit(status === null ? 1 : status);
  }
}
