// The globals of miniquad's script that the page uses.

declare const importObject: { env: Record<string, (...parameters: number[]) => void> };
declare const gl: WebGL2RenderingContext;
declare const GL: { buffers: (WebGLBuffer | null)[] };
declare let wasm_memory: WebAssembly.Memory;
declare let wasm_exports: {
  key_down(key: number, modifiers: number, isRepeat: number): void;
  key_up(key: number, modifiers: number): void;
};
