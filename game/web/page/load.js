// Checks that the browser can play, and downloads the game.

import { showProgress } from "./front.js";
import { MODULE_BYTES } from "./size.js";

/** @returns {string | undefined} What the browser lacks, if anything. */
export function findObstacle() {
  if (!isSecureContext) {
    return "this page must come over HTTPS, or from this computer: the browser allows WebTransport nowhere else";
  }
  if (typeof WebTransport !== "function") {
    return "this browser has no WebTransport, which the game needs: try a current Chrome, Edge or Firefox";
  }
  if (!document.createElement("canvas").getContext("webgl2")) {
    return "this browser has no WebGL2, which the game needs: check that graphics acceleration is on";
  }
}

/** @returns {Promise<typeof import("./game.js")>} */
export async function loadGame() {
  showProgress("loading the game…", 0);
  const [game, response] = await Promise.all([import("./game.js"), fetch("game_bg.wasm")]);
  if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
  let received = 0;
  const counter = new TransformStream({
    transform(/** @type {Uint8Array} */ chunk, controller) {
      received += chunk.length;
      showProgress("loading the game…", received / MODULE_BYTES);
      controller.enqueue(chunk);
    },
  });
  const headers = { "content-type": "application/wasm" };
  const module_or_path = new Response(response.body.pipeThrough(counter), { headers });
  const exports = await game.default({ module_or_path });
  wasm_memory = exports.memory;
  wasm_exports = exports;
  return game;
}
