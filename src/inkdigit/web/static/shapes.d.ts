export type Point = [x: number, y: number];
export type Stroke = Point[];

export interface Reading {
  text: string;
  status: "ok" | "unsure" | "empty" | "error";
  confidence: number;
  reason: string | null;
}

export type Read = (strokes: Stroke[], pattern: string) => Promise<Reading>;

/** Written by graphs.py. */
export interface Tables {
  labels: string[];
  points: number;
  strokes: number;
  number: string;
  flaws: [label: string, reason: string][];
  sure: number;
  whenDoubted: number;
  misfitPrior: number;
  reasons: { written: string[]; hard: string; misfit: string };
}
