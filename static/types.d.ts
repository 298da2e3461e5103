/** A state, or a change to one: texts by name, as in a link. */
type Fields = Record<string, string>;

/** A point on a mark, and the way down it. */
interface Bearings {
  x: number;
  y: number;
  across: number;
  down: number;
}

interface Layer {
  still: string;
  gliding: { markup: string; bearings: Bearings }[];
}

/** What one step, or pointing at one cell, adds to the backdrop. */
interface Overlay {
  below: Layer;
  above: Layer;
  caption: string;
  edit: { field: string; index: number; value: number } | null;
  /** What a click on the cell sets, and the markup that says so. */
  change?: { fields: Fields; hint: string };
}

type OverlaySource = (batch: number) => Promise<Record<number, Overlay>>;

/** A grid that answers to pointing. Its cells' overlays count up from `first`. */
interface Target {
  name: string;
  /** Whether a cell opens in the explorer. */
  opens: boolean;
  corners: [number, number][];
  rows: number;
  cols: number;
  cellWidth: number;
  /** How far each column sits above the one before, on the side of a block. */
  rise: number;
  down: [number, number];
  first: number;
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
  pin: number | null;
  /** The steps to play, where there are too many to play all. */
  tour: number[] | null;
  fps: number;
  theme: string | null;
  caption: boolean;
  batchSize: number;
  targets: Target[];
  overlays: Record<number, Overlay>;
}

interface Control {
  field: string;
  title: string;
  words: string[];
  values: string[];
  value: string;
}

/** Where the reader is: the step while paused, the pinned overlay, and the speed. */
interface Place {
  step?: string;
  pin?: string;
  speed?: string;
}

/** One state of a page, as the service gives it. */
interface Update {
  /** How the state differs from the fields that were sent. Null removes a field. */
  changes: Record<string, string | null>;
  refusal?: string;
  scene?: Scene | null;
  /** Why there is no scene. */
  message?: string | null;
  controls: Control[];
  /** HTML by element id. */
  regions: Record<string, string>;
}

/** Where a session gets its updates. */
interface Updates {
  get(fields: Fields): Promise<Update>;
  has(fields: Fields): boolean;
  keep(fields: Fields, update: Update): void;
  sweep(fields: Fields, slider: string, values: string[]): Promise<void>;
  overlays(fields: Fields, batch: number): Promise<Record<number, Overlay>>;
  linkOf(fields: Fields, cell: number): Promise<string>;
}

/** Fields to set, or a change for the service to apply. */
interface Action {
  set?: Fields;
  apply?: string;
  opens?: boolean;
  onAnswer?: () => void;
}

/** What a session reports to. */
interface View {
  layout(): string;
  wait(): void;
  /** The action waits for the server. */
  fail(message: string, action: Action): void;
  /** The action is dropped. */
  refuse(message: string, action: Action): void;
  show(update: Update, action: Action, source: OverlaySource): void;
}

/** What stands in for `fetch` on a static site. */
type Engine = (url: string, init?: RequestInit) => Promise<Response>;

/** By the site's address. All of a page's scripts share them. */
declare var kernelwalkEngines: Record<string, Engine> | undefined;

/** A request, on its way to a static site's worker. */
interface Job {
  id: number;
  route: string;
  query: string;
  /** The build of the script that asks. */
  build: string;
  body?: Uint8Array;
  /** Nobody waits for it yet. */
  ahead: boolean;
}

/** From the worker: a job's answer, the share downloaded (null once it runs), or why it is absent. */
type News =
  | { id: number; status: number; headers: Fields; body: BodyInit }
  | { loaded: number | null }
  | { fault: string; lasting?: boolean };
