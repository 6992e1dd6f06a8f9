// What worker.js uses of runtime.js, which `make web-runtime` bundles.

export interface Tensor {
  ref: Tensor;
  data(): Promise<Float32Array>;
}
type Run = (inputs: Record<string, Tensor>) => Record<string, Tensor>;
type Input = { name: string; type: { value: { value: { shape: { dim: { value: { value: bigint } }[] } } } } };

export function init(device: "wasm"): Promise<unknown>;
export function defaultDevice(device: "wasm"): void;
export function jit(run: Run): Run;
export const numpy: { array(values: Float32Array, options?: { shape: number[] }): Tensor };
export class ONNXModel {
  constructor(bytes: Uint8Array);
  model: { metadataProps: { value: string }[]; graph: { input: Input[] } };
  run: Run;
}
