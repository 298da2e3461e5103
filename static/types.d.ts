/** A field's value: text as in a URL, or a picture's numbers. */
type Fields = Record<string, any>;

/** Markup that stays put; and shapes that glide, each with a point on it and the way down it. */
type Layer = [string, [string, number[]][]];

/** Marks, tops, the caption's markup, and the field, index and value that can be edited. */
type Moment = [Layer, Layer, string, [string, number, number] | null];

/** A grid that answers to pointing. Its cells' moments count up from `first`. */
interface Target {
  name: string;
  corners: [number, number][];
  rows: number;
  cols: number;
  cellWidth: number;
  down: [number, number];
  first: number;
}

interface Control {
  field: string;
  values: string[];
  value: string;
}

interface Scene {
  description: string;
  width: number;
  height: number;
  under: string;
  over: string;
  steps: number;
  poster: number;
  step: number | null;
  fps: number;
  theme: string | null;
  caption: boolean;
  pageSize: number;
  targets: Target[];
  moments: Record<number, Moment>;
  controls?: Control[];
}

/** Where the reader is: the step while paused, the pinned moment, and the speed. */
interface Place {
  step?: string;
  pin?: string;
  speed?: string;
}

interface Player extends HTMLElement {
  readonly step: number;
  readonly narrow: boolean;
  ask(route: string, fields: Fields): Promise<Response>;
  show(scene: Scene, fields: Fields, place?: Place): void;
  wait(): void;
  fail(message: string): void;
}

/** The server's answer to a change on a page. */
interface Reply {
  changes: Fields;
  omit: string[];
  scene: Scene | null;
  message: string | null;
  every: number;
  refusal?: string;
  regions?: string[];
}
