// The transport's back end on a static site: like `fetch`, but the service in a worker answers.
import { connectByFrame, connectDirectly } from "./connect.js";
import { home } from "./home.js";
import { painted } from "./paint.js";
import { showProgress } from "./progress.js";
import { refusal } from "./refusal.js";

/** @typedef {Extract<News, {id: number}>} Answer */
/** @type {Map<number, {resolve: (answer: Answer) => void, ahead: boolean}>} */
const waiting = new Map();
/** Answers that came with the page, by `keyOf`. @type {Map<string, string>} */
const stored = new Map();
/** @type {((job: Job) => void) | undefined} */
let send;
let lastId = 0;
/** Null once the engine runs. @type {number | null} */
let loaded = 0;

/** @param {string} route @param {Fields | URLSearchParams} fields */
const keyOf = (route, fields) => `${route}?${[...new URLSearchParams(fields)].sort()}`;

/** @param {string} route @param {Fields} fields @param {string} body */
export function store(route, fields, body) {
  stored.set(keyOf(route, fields), body);
}

function tellProgress() {
  showProgress([...waiting.values()].some(({ ahead }) => !ahead) ? loaded : null);
}

/** @param {News} report */
function receive(report) {
  if ("fault" in report) {
    send = undefined;
    for (const id of waiting.keys()) receive(refusal(id, report.lasting ? 500 : 503, report.fault));
  } else if ("loaded" in report) {
    loaded = report.loaded;
  } else {
    waiting.get(report.id)?.resolve(report);
    waiting.delete(report.id);
  }
  tellProgress();
}

export function start() {
  const isOwn = new URL(home).origin === location.origin;
  return (send ??= (isOwn ? connectDirectly : connectByFrame)(receive));
}

/** @type {Engine} */
export async function engine(address, init) {
  const [, route, query, build] = address.slice(home.length).match(/(.*?)\?(.*?)&?v=(\w+)$/) ?? [];
  const known = !init?.body && stored.get(keyOf(route, new URLSearchParams(query)));
  if (known) return new Response(known);
  const sent = init?.body ? new Uint8Array(await new Response(init.body).arrayBuffer()) : undefined;
  const job = { id: ++lastId, route, query, build, body: sent, ahead: route.endsWith("/sweep") };
  /** @type {Answer} */
  const { body, status, headers } = await new Promise((resolve) => {
    waiting.set(job.id, { resolve, ahead: job.ahead });
    tellProgress();
    start()(job);
  });
  const response = new Response(body, { status, headers });
  const type = headers["kernelwalk-paint"];
  return type ? new Response(await painted(await response.text(), type), { headers }) : response;
}

(globalThis.kernelwalkEngines ??= {})[home] ??= engine;
