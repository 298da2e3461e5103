// An ONNX file without its weights. They are stepped over, so they are never read, let alone sent.

/**
 * What to do with a field of a message: leave it as it is, or rewrite the message inside it.
 * Fields that are not listed are dropped. The numbers are those of onnx.proto.
 * @typedef {{[number: number]: "keep" | Schema}} Schema
 * @typedef {Uint8Array<ArrayBuffer>} Bytes
 * @typedef {{number: number, tag: Uint8Array, sized: boolean, start: number, end: number}} Field
 */

/** @type {(...numbers: number[]) => Schema} */
const kept = (...numbers) => Object.fromEntries(numbers.map((number) => [number, "keep"]));

const TENSOR = kept(1, 2, 8);
const DATA = [4, 5, 7, 9, 10, 11];
const METADATA = kept(1, 2);
const VALUE = kept(1, 2);
/** @type {Schema} */
const GRAPH = { 2: "keep", 5: TENSOR, 11: VALUE, 12: VALUE, 13: VALUE };
/** @type {Schema} */
const ATTRIBUTE = { ...kept(1, 2, 3, 4, 7, 8, 20, 21), 5: TENSOR, 6: GRAPH };
/** @type {Schema} */
const NODE = (GRAPH[1] = { ...kept(1, 2, 3, 4, 7, 8), 5: ATTRIBUTE, 9: METADATA });
/** @type {Schema} */
const FUNCTION = { ...kept(1, 4, 5, 6, 9, 10, 13), 7: NODE, 11: ATTRIBUTE };
/** @type {Schema} */
const MODEL = { ...kept(1, 8), 7: GRAPH, 25: FUNCTION };

// As in networks/onnx/stored.py: the cells of an array that can bear on a shape.
const INT64 = 7;
const MOST_FOLDED = 1024;
const MOST_SETTINGS = 8;
// The rest of a node's metadata holds stack traces, with the paths of the user's files.
const MODULE_NAMES = /^pkg\.torch\.onnx\.(name_scopes|class_hierarchy)$/;
const WINDOW = 2 ** 16;
const MOST_FIELDS = 2e6;
const MOST_BYTES = 2 ** 23;
const DEEPEST = 60;

const BROKEN = "is not an ONNX model: it is cut short, or in another format.";
const PICKLE =
  "is a pickle or an archive, not ONNX, and is never loaded. Paste the model's code, or save it " +
  'with torch.onnx.export(model, x, "m.onnx") or, in Keras, model.export("m.onnx", format="onnx").';

/**
 * @param {Uint8Array} bytes
 * @param {number} at
 * @returns {[number, number]} the number, and where it ends
 */
function varint(bytes, at) {
  for (let value = 0, n = 0; n < 10 && at + n < bytes.length; n++) {
    value += (bytes[at + n] & 127) * 128 ** n;
    if (bytes[at + n] < 128) return [value, at + n + 1];
  }
  throw new RangeError(BROKEN);
}

/** @param {number} value */
function asVarint(value) {
  const bytes = [];
  for (; value > 127; value >>>= 7) bytes.push((value & 127) | 128);
  return Uint8Array.of(...bytes, value);
}

/** @param {Uint8Array[]} parts */
function joined(parts) {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

class Reader {
  start = 0;
  window = new Uint8Array();
  fieldsRead = 0;
  bytesKept = 0;

  /** @param {Blob} file */
  constructor(file) {
    this.file = file;
  }

  /** @type {(start: number, end: number) => Promise<Uint8Array>} */
  async bytes(start, end) {
    if (start < this.start || end > this.start + this.window.length) {
      const slice = this.file.slice(start, Math.max(end, start + WINDOW));
      [this.start, this.window] = [start, new Uint8Array(await slice.arrayBuffer())];
    }
    return this.window.slice(start - this.start, end - this.start);
  }

  /** @param {Field} field */
  contents({ start, end }) {
    this.bytesKept += end - start;
    if (this.bytesKept > MOST_BYTES) throw new RangeError("is too large, even without weights.");
    return this.bytes(start, end);
  }

  /** @type {(at: number, end: number) => Promise<Field>} */
  async field(at, end) {
    if (++this.fieldsRead > MOST_FIELDS) throw new RangeError("has too many nodes to be shown.");
    const head = await this.bytes(at, Math.min(at + 20, end));
    const [tag, used] = varint(head, 0);
    const wire = tag % 8;
    let [start, size] = [used, { 1: 8, 5: 4 }[wire] ?? NaN];
    if (wire === 0) size = varint(head, used)[1] - used;
    if (wire === 2) [size, start] = varint(head, used);
    if (tag < 8 || !(at + start + size <= end)) throw new RangeError(BROKEN);
    const place = { start: at + start, end: at + start + size };
    return { number: (tag - wire) / 8, tag: head.slice(0, used), sized: wire === 2, ...place };
  }

  /** @type {(schema: Schema, at: number, end: number, depth: number) => Promise<Bytes>} */
  async message(schema, at, end, depth) {
    if (depth > DEEPEST) throw new RangeError(BROKEN);
    /** @type {[Field, Uint8Array][]} */
    const fields = [];
    const data = [];
    while (at < end) {
      const field = await this.field(at, end);
      const rule = schema[field.number];
      at = field.end;
      if (schema === TENSOR && DATA.includes(field.number)) data.push(field);
      else if (rule === "keep") fields.push([field, await this.contents(field)]);
      else if (rule) fields.push([field, await this.message(rule, field.start, at, depth + 1)]);
    }
    /** @param {number} wanted */
    const all = (wanted) => fields.filter(([{ number }]) => number === wanted).map(([, b]) => b);
    if (schema === MODEL && !(all(7).length && all(8).length)) throw new RangeError(BROKEN);
    if (schema === METADATA && !MODULE_NAMES.test(new TextDecoder().decode(all(1)[0]))) {
      return new Uint8Array();
    }
    if (schema === TENSOR && isSmall(joined(all(1)), all(2)[0]?.[0])) {
      for (const field of data) fields.push([field, await this.contents(field)]);
    }
    const written = fields.filter(([{ number }, b]) => b.length || schema[number] !== METADATA);
    return joined(
      written.flatMap(([{ tag, sized }, b]) => (sized ? [tag, asVarint(b.length), b] : [tag, b])),
    );
  }
}

/** @type {(sizes: Uint8Array, type: number) => boolean} */
function isSmall(sizes, type) {
  let cells = 1;
  for (let at = 0, size = 0; at < sizes.length; cells *= size) [size, at] = varint(sizes, at);
  return cells <= (type === INT64 ? MOST_FOLDED : MOST_SETTINGS);
}

/**
 * The same model, with only those arrays filled in that a shape can depend on.
 * Rejects with a sentence for the user if the file is no ONNX model.
 * @param {File} file
 */
export async function withoutWeights(file) {
  const reader = new Reader(file);
  try {
    const [first, second] = await reader.bytes(0, Math.min(2, file.size));
    // A pickle, HDF5, and a zip archive.
    if (first === 0x80 || first === 0x89 || (first === 0x50 && second === 0x4b)) {
      throw new RangeError(PICKLE);
    }
    return await reader.message(MODEL, 0, file.size, 0);
  } catch (error) {
    throw new Error(
      `${file.name} ${error instanceof RangeError ? error.message : "cannot be read."}`,
    );
  }
}

/**
 * A network's `model` field for this file: the above, in gzip and then in Base64.
 * @param {File} file
 */
export async function modelField(file, withWeights = false) {
  const stream = (withWeights ? file : new Blob([await withoutWeights(file)])).stream();
  const packed = await new Response(
    stream.pipeThrough(new CompressionStream("gzip")),
  ).arrayBuffer();
  const text = Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join("");
  return btoa(text).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}
