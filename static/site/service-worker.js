// Keeps one build's pages and scripts, so that a second visit downloads nothing and works offline.
// A page is checked with the host where that can be reached, so a rebuilt site shows at once.

/** All but the guide and the images, which are kept as they are seen. The builder fills this in. */
const FILES = /** @type {string[]} */ (/** @type {unknown} */ ("@DATA@"));
const PATIENCE = 3000;
const scope = /** @type {any} */ (globalThis);
const home = new URL(".", location.href).href;
const FAMILY = `kernelwalk pages ${home} `;
const CACHE = `${FAMILY}@BUILD@`;

/** The page's own address, or nothing for a page that is not ours. @param {string} address */
function pageAt(address) {
  const path = new URL(address).href.slice(home.length).replace(/(index\.html)?([?#].*)?$/, "");
  const ours = FILES.includes(`${path}index.html`) || /^guide\/([\w-]+\/)?$/.test(path);
  return ours ? home + path : null;
}

/** A page of another build would ask for scripts that this cache does not have. @param {string} url */
async function fetchPage(url) {
  const response = await fetch(url, { cache: "no-cache", redirect: "manual" });
  if (response.ok && (await response.clone().text()).includes("?v=@BUILD@")) {
    await (await caches.open(CACHE)).put(url, response.clone());
  }
  return response;
}

function notKept() {
  const text = "This page was not opened before, so it needs a connection. Go back, or try again.";
  return new Response(text, { status: 503, headers: { "content-type": "text/plain" } });
}

/** @param {string} url */
async function page(url) {
  const fresh = fetchPage(url);
  const kept = await caches.match(url, { cacheName: CACHE });
  if (!kept) return fresh.catch(notKept);
  const slow = new Promise((resolve) => setTimeout(resolve, PATIENCE, kept));
  const working = fresh.then((response) => (response.status < 500 ? response : kept));
  return Promise.race([working.catch(() => kept), slow]);
}

async function install() {
  const cache = await caches.open(CACHE);
  const keep = (/** @type {string} */ file) => {
    const url = pageAt(home + file);
    return url ? fetchPage(url) : cache.add(`${home}${file}?v=@BUILD@`);
  };
  await Promise.all(FILES.map(keep));
  await scope.skipWaiting();
}

async function activate() {
  for (const name of await caches.keys()) {
    if (name.startsWith(FAMILY) && name !== CACHE) await caches.delete(name);
  }
  await scope.clients.claim();
}

/** @param {Request} request */
async function file(request) {
  const kept = await caches.match(request.url, { cacheName: CACHE });
  if (kept) return kept;
  const response = await fetch(request);
  if (response.ok) await (await caches.open(CACHE)).put(request.url, response.clone());
  return response;
}

scope.oninstall = (/** @type {any} */ event) => event.waitUntil(install());
scope.onactivate = (/** @type {any} */ event) => event.waitUntil(activate());
scope.onfetch = (/** @type {any} */ event) => {
  const { url, mode } = event.request;
  const own = mode === "navigate" && pageAt(url);
  const folder = mode === "navigate" && url.replace(/(?=[?#]|$)/, "/");
  if (own) event.respondWith(page(own));
  // As a host would, for a link that was written for a server.
  else if (folder && pageAt(folder)) event.respondWith(Response.redirect(folder));
  else if (url.endsWith("?v=@BUILD@")) event.respondWith(file(event.request));
};
// The first page of a visit was loaded before this worker was there to keep it.
scope.onmessage = (/** @type {any} */ event) => {
  const url = pageAt(event.data);
  if (!url) return;
  const kept = caches.match(url, { cacheName: CACHE });
  event.waitUntil(kept.then((found) => found ?? fetchPage(url)).catch(() => {}));
};
