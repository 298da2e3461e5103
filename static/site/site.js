// Runs first on every page of a static site. The host ignores a link's query, so the page that it
// sent is hidden, and the engine renders the one that a server would have sent.
import { engine, start, store } from "./engine.js";
import { home, pageIsOutdated } from "./home.js";

const RETRY = 4000;
const root = document.documentElement;

/** @param {string} message */
function complain(message) {
  const fault = document.getElementById("link-fault") ?? document.createElement("p");
  Object.assign(fault, { id: "link-fault", className: "card", role: "alert" }).textContent =
    message;
  document.body.append(fault);
}

/** @param {string} path @returns {Promise<boolean>} whether the page is there */
async function openLink(path) {
  const response = await engine(`${home}${path}?${location.search.slice(1)}&v=@BUILD@`);
  const redirect = response.headers.get("location");
  if (redirect) {
    history.replaceState(null, "", redirect);
    return openLink(path);
  }
  if (response.headers.get("content-type") !== "text/html") {
    const [{ msg }] = (await response.json()).detail;
    if (response.status === 409) return reloadOnce(msg);
    complain(response.status === 503 ? `${msg} Trying again…` : msg);
    if (response.status !== 503) return false;
    await new Promise((resolve) => setTimeout(resolve, RETRY));
    return openLink(path);
  }
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const unused of page.querySelectorAll("noscript")) unused.remove();
  Object.assign(root.dataset, page.documentElement.dataset);
  document.title = page.title;
  document.body = page.body;
  return true;
}

/** A reload asks the host anew. @param {string} message for when that did not help */
function reloadOnce(message) {
  const [visit] = /** @type {PerformanceNavigationTiming[]} */ (
    performance.getEntriesByType("navigation")
  );
  if (visit?.type === "reload") complain(message);
  else location.reload();
  return false;
}

function runScripts() {
  for (const held of document.querySelectorAll("script[defer]")) {
    const { src } = /** @type {HTMLScriptElement} */ (held);
    held.replaceWith(Object.assign(document.createElement("script"), { src, async: false }));
  }
}

/** A link to another state of a figure's page is opened in place, where the engine is running.
 * @param {MouseEvent} event */
function followInPlace(event) {
  const link = /** @type {Element} */ (event.target).closest("a");
  const elsewhere =
    event.ctrlKey || event.metaKey || event.shiftKey || event.altKey || link?.target;
  if (elsewhere || event.defaultPrevented || !link?.search) return;
  if (link.origin + link.pathname !== location.origin + location.pathname) return;
  event.preventDefault();
  link.closest(".menu")?.removeAttribute("open");
  history.pushState(null, "", link.href);
  dispatchEvent(new PopStateEvent("popstate"));
  scrollTo(0, 0);
}

async function open() {
  const answers = document.getElementById("answers");
  if (pageIsOutdated) return reloadOnce("Kernelwalk was updated. Reload the page in a minute.");
  if (answers) {
    for (const [route, fields, body] of JSON.parse(answers.textContent)) store(route, fields, body);
    if (location.search && !(await openLink(answers.dataset.path ?? ""))) return;
    for (const snippet of document.querySelectorAll("textarea[readonly]")) {
      snippet.textContent = snippet.textContent.replaceAll("$KERNELWALK/", home);
    }
    runScripts();
    if (document.querySelector("#page, kernelwalk-figure")) start();
    if (document.querySelector("[data-driven]")) addEventListener("click", followInPlace);
  }
  root.classList.remove("opening");
}

async function keepForOffline() {
  await navigator.serviceWorker.register(`${home}service-worker.js`, { updateViaCache: "none" });
  (await navigator.serviceWorker.ready).active?.postMessage(location.href);
}

root.classList.toggle("opening", Boolean(location.search) || pageIsOutdated);
addEventListener("DOMContentLoaded", open);
// Plain HTTP and some frames allow no service worker. The site then needs its host, and no more.
addEventListener("load", () => keepForOffline().catch(() => {}));
