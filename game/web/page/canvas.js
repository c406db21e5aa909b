// Fits miniquad's script to this game. It must run before the game's module is imported, which
// takes the functions in `importObject` as they are then.

import { element } from "./front.js";

/** miniquad's number for the key. */
const ESCAPE = 256;
/** Chromium refuses to lock the pointer for a little less than this after an Esc. */
const LOCK_COOLDOWN_MS = 1300;

export const canvas = element("glcanvas", HTMLCanvasElement);
const hint = element("hint", HTMLParagraphElement);
let wantsPointer = false;
let hasEverLocked = false;

function capturePointer() {
  // The browser refuses unless the player has just clicked. The hint then asks for that.
  if (wantsPointer && !document.pointerLockElement && navigator.userActivation.isActive) {
    canvas.requestPointerLock()?.catch(() => setTimeout(capturePointer, LOCK_COOLDOWN_MS));
  }
}

function showHint() {
  hint.hidden = !wantsPointer || document.pointerLockElement === canvas;
}

importObject.env.sapp_set_cursor_grab = (/** @type {number} */ grab) => {
  wantsPointer = grab !== 0;
  if (wantsPointer) capturePointer();
  else document.exitPointerLock();
  showHint();
};

document.addEventListener("pointerlockchange", () => {
  hasEverLocked ||= document.pointerLockElement === canvas;
  // The browser keeps the Esc that frees the pointer, and the game needs it to open its menu.
  if (wantsPointer && !document.pointerLockElement && document.hasFocus()) {
    wasm_exports.key_down(ESCAPE, 0, 0);
    wasm_exports.key_up(ESCAPE, 0);
  }
  showHint();
});
// A free pointer must not turn the view, nor the click that captures it fire. Where the pointer
// cannot be locked at all, as in some frames, the game is played with it free.
for (const type of ["mousedown", "mousemove"]) {
  const intercept = (/** @type {Event} */ event) => {
    if (!wantsPointer || document.pointerLockElement) return;
    if (hasEverLocked) event.stopImmediatePropagation();
    if (type === "mousedown") capturePointer();
  };
  canvas.addEventListener(type, intercept, { capture: true });
}
canvas.addEventListener("contextmenu", (event) => event.preventDefault());
// miniquad would take what is pasted into the form, and read any file that is dropped.
document.addEventListener("paste", (event) => event.stopPropagation());
document.addEventListener("drop", (event) => {
  event.stopPropagation();
  event.preventDefault();
});

// miniquad names its texture of floats as desktop OpenGL does, which WebGL2 refuses.
const uploadTexture = importObject.env.glTexImage2D;
importObject.env.glTexImage2D = (/** @type {number[]} */ ...parameters) => {
  const [target, level, , width, height, border, format, type, pixels] = parameters;
  if (format !== gl.DEPTH_COMPONENT) {
    uploadTexture(...parameters);
  } else if (pixels === 0) {
    gl.texImage2D(target, level, gl.DEPTH_COMPONENT32F, width, height, border, format, type, null);
  } else {
    // This is the height map, and WebGL2 filters no depth format.
    const heights = wasm_memory.buffer.slice(pixels, pixels + 4 * width * height);
    const floats = new Float32Array(heights);
    gl.texImage2D(target, level, gl.R16F, width, height, border, gl.RED, type, floats);
  }
};

// miniquad numbers WebGL's objects and never reuses a number. The game makes new buffers in every
// frame, so their table would grow for as long as it runs.
/** @type {number[]} */
const freeBuffers = [];
const { glGenBuffers, glDeleteBuffers } = importObject.env;
importObject.env.glDeleteBuffers = (/** @type {number} */ count, /** @type {number} */ at) => {
  freeBuffers.push(...new Uint32Array(wasm_memory.buffer, at, count));
  glDeleteBuffers(count, at);
};
importObject.env.glGenBuffers = (/** @type {number} */ count, /** @type {number} */ at) => {
  const free = count === 1 ? freeBuffers.pop() : undefined;
  if (free === undefined) return glGenBuffers(count, at);
  GL.buffers[free] = gl.createBuffer();
  new Uint32Array(wasm_memory.buffer, at, 1)[0] = free;
};
