// A reporter for `node --test` that writes Gatepost's events, one JSON object a line.
import path from "node:path";
import { fileURLToPath } from "node:url";

export default async function* report(source) {
  const open = []; // the names of the suites and tests around the present one
  const counts = new Map();
  for await (const { type, data } of source) {
    if (type === "test:start") open.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const failed = type === "test:fail" && !data.todo;
    const error = data.details?.error;
    const file = data.file?.startsWith("file:") ? fileURLToPath(data.file) : (data.file ?? "");
    const isFile = data.nesting === 0 && path.resolve(data.name) === file;
    const failedItself = failed && error?.failureType !== "subtestsFailed";
    if ((isFile || data.details?.type === "suite") && !failedItself) continue;

    let name = isFile ? "" : [...open.slice(0, data.nesting), data.name].join(" > ");
    const count = (counts.get(file + name) ?? 0) + 1;
    counts.set(file + name, count);
    if (name && count > 1) name += ` #${count}`;

    let outcome = failed ? "failed" : "passed";
    if (data.todo !== undefined || data.expectFailure) outcome = "expected to fail";
    if (data.skip !== undefined && !failed) outcome = "skipped";
    const message = failed ? String(error?.cause?.message ?? error?.message ?? "") : "";
    const seconds = (data.details?.duration_ms ?? 0) / 1000;
    yield JSON.stringify({ file, name, outcome, message, seconds }) + "\n";
  }
  yield JSON.stringify({ end: true }) + "\n";
}
