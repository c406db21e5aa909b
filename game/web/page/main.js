// The page: it loads the game, joins when asked, and keeps the match going.

import { canvas } from "./canvas.js";
import * as front from "./front.js";
import { findObstacle, loadGame } from "./load.js";

/** @typedef {typeof import("./game.js")} Module */

/** The part after # is never sent to the page's server, so that is the place for a secret. */
const settings = new URLSearchParams(`${location.hash.slice(1)}&${location.search.slice(1)}`);
const isAutoplay = settings.get("autoplay") === "1";
const timer = new Worker("timer.js");
timer.onerror = () => fail("the game's timer could not be loaded");

/** @type {import("./game.js").Game | undefined} */
let game;
let isTokenSpent = false;
let hasFailed = false;

/** @param {unknown} error */
function describe(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * It is asked at each join, because a server that has restarted has another certificate.
 * @returns {Promise<{ server: string, hashes: string[] }>}
 */
async function findServer() {
  const server = settings.get("server");
  if (server) return { server, hashes: (settings.get("hashes") ?? "").split(",").filter(Boolean) };
  const response = await fetch("server.json").catch(() => undefined);
  if (!response?.ok) throw new Error("the server does not answer");
  /** @type {{ port: number, hashes: string[], loopback: string }} */
  const { port, hashes, loopback } = await response.json();
  // Chromium would try only ::1 for localhost. A certificate that goes by its hash fits any name.
  const host = location.hostname === "localhost" && hashes.length ? loopback : location.hostname;
  return { server: `${host}:${port}`, hashes };
}

/** @param {Module} module */
async function join(module) {
  front.showProgress("connecting…");
  try {
    const options = Object.assign(new module.JoinOptions(), await findServer(), {
      name: front.name.value.trim(),
      password: front.password.value,
      token: settings.get("token") ?? "",
      link: settings.get("link") ?? "",
      autoplay: isAutoplay,
      seed: crypto.getRandomValues(new Uint32Array(1))[0],
    });
    const next = new module.Game(options);
    game?.free();
    game = next;
    timer.postMessage(null);
  } catch (error) {
    front.showForm(`cannot join: ${describe(error)}`);
  }
}

/** @param {Module} module */
function poll({ Stage }) {
  if (!game) return;
  const stage = game.poll();
  const message = game.message();
  if (stage === Stage.Ended) return isTokenSpent ? fail(message) : front.showForm(message);
  isTokenSpent ||= stage === Stage.Playing && settings.has("token");
  timer.postMessage(null);
  front.form.hidden = stage === Stage.Playing;
  if (message || stage === Stage.Joining) {
    front.showProgress(message, game.downloaded());
  } else {
    front.hide();
    canvas.focus();
  }
}

/** @param {string} text */
function fail(text) {
  timer.terminate();
  hasFailed = true;
  const advice = isTokenSpent ? "To play again, get a new link" : "Reload the page to try again";
  front.showFailure(`${text}. ${advice}`);
}

async function start() {
  const obstacle = findObstacle();
  if (obstacle) return front.showFailure(obstacle);
  front.name.value ||= settings.get("name") ?? "";
  front.password.value ||= settings.get("password") ?? "";
  front.element("password-field", HTMLLabelElement).hidden = settings.has("token");
  // Or the browser would put the password in the URL.
  front.form.addEventListener("submit", (event) => event.preventDefault());
  front.name.focus();

  const module = await loadGame();
  if (hasFailed) return;
  timer.onmessage = () => poll(module);
  front.form.addEventListener("submit", () => join(module));
  addEventListener("pagehide", () => game?.leave());
  addEventListener("error", (event) => fail(`the game stopped: ${event.message}`));
  canvas.addEventListener("webglcontextlost", () => {
    game?.leave();
    fail("the browser took the graphics away");
  });
  if (isAutoplay) await join(module);
  else front.showForm("");
}

// A link to another match differs only after the #, which would not load the page again.
addEventListener("hashchange", () => location.reload());
// For the browser's console, and for tests.
Object.assign(window, { hindsight: { summary: () => game && JSON.parse(game.summary()) } });
start().catch((error) => fail(`the game could not be loaded: ${describe(error)}`));
