// Starts the service on Pyodide, from parts that are downloaded once and kept.

/** By name. The builder fills this in. @type {Record<string, {file: string, size: number}>} */
const PARTS = /** @type {any} */ ("@DATA@");
const home = new URL("..", location.href).href;

/** The site has been rebuilt since this script was. */
export class Outdated extends Error {}

/** With no parts of other builds in it. */
async function openCache() {
  const cache = await caches.open(`kernelwalk runtime ${home}`);
  const wanted = Object.values(PARTS).map(({ file }) => home + file);
  for (const { url } of await cache.keys()) if (!wanted.includes(url)) await cache.delete(url);
  return cache;
}

/** @param {string} url @param {(bytes: number) => void} count */
async function download(url, count) {
  const response = await fetch(url);
  if (response.status === 404) throw new Outdated();
  if (!response.ok || !response.body) throw Error(`The host answered ${response.status}.`);
  const counter = new TransformStream({
    transform(chunk, stream) {
      count(chunk.length);
      stream.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter)).arrayBuffer();
}

/** @param {(share: number) => void} onProgress @returns {Promise<Record<string, ArrayBuffer>>} */
async function loadParts(onProgress) {
  const cache = await openCache().catch(() => null);
  let wanted = 0;
  let arrived = 0;
  const parts = Object.entries(PARTS).map(async ([name, { file, size }]) => {
    const kept = await (await cache?.match(home + file))?.arrayBuffer();
    if (!kept) wanted += size;
    const packed =
      kept ?? (await download(home + file, (n) => onProgress((arrived += n) / wanted)));
    // Unpacking checks the part, so one that was cut short is never kept.
    const content = new Response(packed).body?.pipeThrough(new DecompressionStream("gzip"));
    const part = await new Response(content).arrayBuffer();
    if (!kept) await cache?.put(home + file, new Response(packed)).catch(() => {});
    return [name, part];
  });
  return Object.fromEntries(await Promise.all(parts));
}

const textOf = (/** @type {ArrayBuffer} */ part) => new TextDecoder().decode(part);

/** Not from a Blob, which WebKit cannot read in another site's frame. @param {ArrayBuffer} part */
function importPart(part) {
  const source = `${textOf(part)}\n//# sourceURL=pyodide.mjs`;
  return import(`data:text/javascript,${encodeURIComponent(source)}`);
}

/** @param {Record<string, ArrayBuffer>} parts */
async function startPyodide({ loader, glue, wasm, stdlib, lock }) {
  const { loadPyodide } = await importPart(loader);
  const { default: createPyodideModule } = await importPart(glue);
  const files = { "pyodide.asm.wasm": wasm, "python_stdlib.zip": stdlib };
  // Pyodide has no option for where these two come from, other than a folder to fetch them in.
  const realFetch = fetch;
  globalThis.fetch = async (url) => {
    const name = /** @type {keyof files} */ (`${url}`.split("/").at(-1));
    return new Response(files[name], { headers: { "content-type": "application/wasm" } });
  };
  const options = { indexURL: home, lockFileContents: textOf(lock) };
  return loadPyodide({ ...options, createPyodideModule }).finally(() => {
    globalThis.fetch = realFetch;
  });
}

/** @param {(share: number) => void} onProgress */
export async function startPython(onProgress) {
  const parts = await loadParts(onProgress);
  const pyodide = await startPyodide(parts);
  for (const part of [parts.libraries, parts.app]) {
    pyodide.unpackArchive(part, "zip", {
      extractDir: pyodide._api.sitepackages,
    });
  }
  const engine = pyodide.pyimport("kernelwalk.site.engine");
  engine.keep_compiled_templates();
  return (/** @type {Job} */ { route, query, body }) => {
    const answer = engine.answer(route, query, body);
    const [status, headers, content] = answer.toJs({ dict_converter: Object.fromEntries });
    answer.destroy();
    return { status, headers, body: content };
  };
}
