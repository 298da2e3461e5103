// The way from a page to the worker. Only a page of the site's own origin may start one.
import { home } from "./home.js";

const NO_WORKER = "Kernelwalk cannot be loaded. Check the connection.";
const FRAME_PATIENCE = 5000;

const WORKER = `${home}static/worker.js?v=@BUILD@`;

/** @param {(news: News) => void} report @returns {(job: Job) => void} */
function connectToOwn(report) {
  try {
    const worker = new Worker(WORKER, { type: "module" });
    worker.onerror = () => report({ fault: NO_WORKER });
    worker.onmessage = ({ data }) => report(data);
    return (job) => worker.postMessage(job);
  } catch {
    const fault = home.startsWith("file:")
      ? "Opened as a file, this site cannot work. Publish it, or in its folder run: python -m http.server"
      : "Kernelwalk cannot start here. A sandboxed frame needs allow-same-origin.";
    return () => report({ fault, lasting: true });
  }
}

/**
 * Tabs and frames share one worker, which outlasts a link from one page to the next. Some phones
 * have no shared workers, and a frame that is denied storage gets none: those start their own.
 * @param {(news: News) => void} report @returns {(job: Job) => void}
 */
export function connectDirectly(report) {
  /** @type {((job: Job) => void) | undefined} */
  let send;
  /** @type {Job[]} */
  const early = [];
  /** @param {(job: Job) => void} way */
  const use = (way) => early.splice(0).forEach((send = way));
  try {
    const options = /** @type {WorkerOptions} */ ({ type: "module", extendedLifetime: true });
    const worker = new SharedWorker(WORKER, options);
    worker.onerror = () => use(connectToOwn(report));
    worker.port.onmessage = ({ data }) => {
      if (!send) use((job) => worker.port.postMessage(job));
      report(data);
    };
  } catch {
    use(connectToOwn(report));
  }
  return (job) => void (send ? send(job) : early.push(job));
}

/** Through a hidden frame of the site, so that its host need send no CORS headers.
 * @param {(report: News) => void} report @returns {(job: Job) => void} */
export function connectByFrame(report) {
  const { port1, port2 } = new MessageChannel();
  const frame = document.createElement("iframe");
  let silence = 0;
  frame.src = `${home}static/bridge.html?v=@BUILD@`;
  frame.style.setProperty("display", "none", "important");
  frame.onload = () => {
    frame.contentWindow?.postMessage("kernelwalk:connect", "*", [port2]);
    // A frame that failed to load says nothing.
    silence = setTimeout(receive, FRAME_PATIENCE, { fault: NO_WORKER });
  };
  /** @param {News} data */
  function receive(data) {
    clearTimeout(silence);
    if ("fault" in data) frame.remove();
    report(data);
  }
  port1.onmessage = ({ data }) => receive(data);
  document.documentElement.append(frame); // outside the body, which a course system may replace
  return (job) => port1.postMessage(job);
}
