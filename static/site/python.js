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
  return new Response(response.body.pipeThrough(counter)).blob();
}

/** @param {(share: number) => void} onProgress @returns {Promise<Record<string, Blob>>} */
async function loadParts(onProgress) {
  const cache = await openCache().catch(() => null);
  let wanted = 0;
  let arrived = 0;
  const parts = Object.entries(PARTS).map(async ([name, { file, size }]) => {
    const kept = await (await cache?.match(home + file))?.blob();
    if (!kept) wanted += size;
    const packed =
      kept ?? (await download(home + file, (n) => onProgress((arrived += n) / wanted)));
    // Unpacking checks the part, so one that was cut short is never kept.
    const content = packed.stream().pipeThrough(new DecompressionStream("gzip"));
    const part = await new Response(content).blob();
    if (!kept) await cache?.put(home + file, new Response(packed)).catch(() => {});
    return [name, part];
  });
  return Object.fromEntries(await Promise.all(parts));
}

/** @param {Blob} part @param {string} type */
const addressOf = (part, type) => URL.createObjectURL(new Blob([part], { type }));

/** @param {Record<string, Blob>} parts */
async function startPyodide({ loader, glue, wasm, stdlib, lock }) {
  const { loadPyodide } = await import(addressOf(loader, "text/javascript"));
  const { default: createPyodideModule } = await import(addressOf(glue, "text/javascript"));
  const files = { "pyodide.asm.wasm": wasm, "python_stdlib.zip": stdlib };
  // Pyodide has no option for where these two come from, other than a folder to fetch them in.
  const realFetch = fetch;
  globalThis.fetch = async (url) => {
    const name = /** @type {keyof files} */ (`${url}`.split("/").at(-1));
    return new Response(files[name], { headers: { "content-type": "application/wasm" } });
  };
  const options = { indexURL: home, lockFileContents: await lock.text() };
  return loadPyodide({ ...options, createPyodideModule }).finally(() => {
    globalThis.fetch = realFetch;
  });
}

/** @param {(share: number) => void} onProgress */
export async function startPython(onProgress) {
  const parts = await loadParts(onProgress);
  const pyodide = await startPyodide(parts);
  for (const part of [parts.libraries, parts.app]) {
    pyodide.unpackArchive(await part.arrayBuffer(), "zip", {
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
