// The shapes that the modules share, for the type checker only.

type Point = [number, number];
/** Left, top, right and bottom. */
type Box = [number, number, number, number];
type Kind = "numbers" | "tables" | "form";
/** New contents by key. `undefined` deletes an entry. */
type Patch = Map<string, unknown>;

/** As `Sheet.to_record` in Python has them. */
interface Value {
  text: string;
  status: string;
  confidence: number;
  reason: string | null;
  box: Box;
  crop?: string;
  corners?: Point[];
  reviewed?: string | null;
}

interface Sheet {
  file: string | null;
  page: number;
  values: Record<string, Value>;
  message: string | null;
  checksum?: string | null;
  grids?: [box: Box, rows: number, columns: number][];
}

/** The size of a page in its own pixels, and the quarters, clockwise, that set it upright. */
interface Picture {
  width: number;
  height: number;
  turn: number;
}

/** `listed` are its pages in a results table that was opened, and `checksum` is what that table says of it. */
interface JobFile {
  name: string;
  order: number;
  listed?: number[];
  checksum?: string | null;
}

interface JobPage {
  key: string;
  fileId: string;
  number: number;
  file: JobFile;
}

/** As in form.toml. What a person has mistyped is kept as text, so that Python can say what is wrong. */
interface Field {
  name: string;
  box: Box;
  pattern?: string;
  range?: (number | string)[];
  decimals?: number | string;
  rows?: number | (number | string)[];
  columns?: number | (number | string)[];
  allowed?: string | string[];
  column?: string;
  bring?: string[];
  unique?: boolean;
  required?: boolean;
  crop_only?: boolean;
}

interface FormPage {
  reference: string;
  page?: number;
  size?: Point;
  fields: Field[];
}

interface Description {
  sums: string[];
  pages: FormPage[];
}

/** A field as Python sees it: each cell of a grid is one. */
interface Cell {
  name: string;
  page: number;
  box: Box;
  listed: number;
  brings: string[];
}

interface FormCheck {
  ticket: string;
  settings: string;
  fields: Cell[];
  sums: number;
}

/** A job's own copy of a form. Readings are kept by `settings`, so that those of another form are never shown. */
interface Mode {
  kind: Kind;
  settings: string;
  form?: { id: string; name: string; edition: string; description: Description; cells: Cell[] };
}

interface Layout {
  columns: string[];
  words: string[];
  form: string | null;
}

/** `typed` is the correction that the judge saw. */
interface Judged {
  key: string;
  name: string;
  text: string;
  state: "unsure" | "checked" | "ok" | "empty";
  note: string;
  typed?: string | null;
  takesWords?: boolean;
  missingFrom?: string;
}

/** `rows` and `columns` are as in `Grid` in jobs.py, and `cells` are the keys of values. */
interface Table {
  key: string;
  rows: number[];
  columns: number[];
  cells: string[][];
}

interface Verdict {
  summary: string;
  toCheck: number;
  values: Judged[];
  order: number[];
  tables: Table[];
  notes: Record<string, string>;
}

interface Limits {
  bytes: number;
  rows: number;
  columns: number;
  suffixes: string[];
  ownSuffixes: string[];
}

interface Listing {
  id: string;
  type: "job" | "form";
  name: string;
  changed: number;
}
