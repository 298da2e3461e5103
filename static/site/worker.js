// Answers the jobs of every page that connects, one at a time. What a reader waits for goes first.
import { Outdated, startPython } from "./python.js";
import { refusal } from "./refusal.js";

const OUTDATED = "Kernelwalk was updated. Reload the page.";
/** Jobs fetched ahead that have waited behind this many are for a state that is long past. */
const MOST_AHEAD = 48;

/** @typedef {{postMessage(report: News): void, onmessage: unknown}} Port */
/** @type {Set<Port>} */
const ports = new Set();
/** @type {{job: Job, port: Port}[]} */
const wanted = [];
/** @type {typeof wanted} */
const ahead = [];
/** @type {ReturnType<typeof startPython> | undefined} */
let python;
/** @type {number | null} */
let loaded = 0;
let working = false;

/** @param {number | null} share */
function tell(share) {
  loaded = share;
  for (const port of ports) port.postMessage({ loaded });
}

function started() {
  python ??= startPython(tell).then(
    (answer) => (tell(null), answer),
    (error) => {
      python = undefined;
      tell(0);
      throw error;
    },
  );
  return python;
}

/** @param {Job} job */
async function answerTo(job) {
  if (job.build !== "@BUILD@") return refusal(job.id, 409, OUTDATED);
  const answer = await started().catch((/** @type {Error} */ error) => error);
  if (answer instanceof Outdated) return refusal(job.id, 409, OUTDATED);
  if (answer instanceof Error) {
    console.error(answer);
    return refusal(job.id, 503, `Kernelwalk cannot be loaded (${answer.message.slice(-200)}).`);
  }
  try {
    return { id: job.id, ...answer(job) };
  } catch (error) {
    console.error(error);
    // Python does not survive what is not an exception of its own, such as a full stack.
    if (/** @type {Error} */ (error).name !== "PythonError") python = undefined;
    return refusal(job.id, 500, "The browser could not work this out. It may be too large.");
  }
}

/** Lets the jobs in that arrived meanwhile. A timer would be slowed in a tab out of sight. */
function pause() {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  return new Promise((resolve) => (port1.onmessage = resolve)).then(() => port1.close());
}

async function work() {
  working = true;
  for (let next; (next = wanted.shift() ?? ahead.shift()); await pause()) {
    next.port.postMessage(await answerTo(next.job));
  }
  working = false;
}

/** @param {Port} port */
function serve(port) {
  ports.add(port);
  port.postMessage({ loaded });
  port.onmessage = (/** @type {MessageEvent<Job>} */ { data: job }) => {
    (job.ahead ? ahead : wanted).push({ job, port });
    const dropped = ahead.length > MOST_AHEAD && ahead.shift();
    if (dropped) dropped.port.postMessage(refusal(dropped.job.id, 503, "Busy."));
    if (!working) work();
  };
  // The first job will try again, and report what went wrong.
  started().catch(() => {});
}

const scope = /** @type {any} */ (globalThis);
if ("onconnect" in scope) scope.onconnect = (/** @type {MessageEvent} */ e) => serve(e.ports[0]);
else serve(scope);
