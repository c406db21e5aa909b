// What the page shows is kept in its address, as in `#shot-17&outcome=miss&sort=miss`, so that a
// link, a reload, Back and Forward all restore it.

/** Each value is text as the address has it, and is empty for the default. */
const DEFAULT_STATE = {
  shot: "",
  shooter: "",
  outcome: "",
  search: "",
  sort: "",
  player: "",
  corrected: "",
  cause: "",
};

/**
 * @typedef {typeof DEFAULT_STATE} State
 *
 * @typedef {"step" | "typing" | "repeat"} Gesture What the user did. A run of typing, or a key
 *   that is held until it repeats, makes one entry in the history.
 */

const STATE_KEYS = /** @type {(keyof State)[]} */ (Object.keys(DEFAULT_STATE));

/** @param {string} hash */
function parseAddress(hash) {
  const given = new URLSearchParams(hash.replace(/^#shot-/, "shot=").replace(/^#/, ""));
  const state = { ...DEFAULT_STATE };
  for (const key of STATE_KEYS) state[key] = given.get(key) ?? "";
  return state;
}

/** @param {State} state */
function formatAddress(state) {
  const given = STATE_KEYS.filter((key) => state[key]).map((key) => [key, state[key]]);
  return `#${new URLSearchParams(given)}`.replace(/^#shot=/, "#shot-");
}

class AddressBar {
  /** Browsers ignore a page that changes its address as often as a held key repeats. */
  static REPEAT_DELAY_MS = 200;

  /** @param {(state: State) => void} onNavigate Called for Back, Forward and an edited address. */
  constructor(onNavigate) {
    this.isTyping = false;
    /** @type {{hash: string, timer: number} | undefined} */
    this.delayed = undefined;
    addEventListener("popstate", () => {
      this.isTyping = false;
      this.cancelDelayed();
      onNavigate(parseAddress(location.hash));
    });
  }

  /**
   * @param {State} state
   * @param {Gesture} gesture
   */
  write(state, gesture) {
    const hash = formatAddress(state);
    if (gesture === "repeat") {
      this.cancelDelayed();
      const timer = setTimeout(() => this.writeDelayed(), AddressBar.REPEAT_DELAY_MS);
      this.delayed = { hash, timer };
      return;
    }
    this.writeDelayed();
    if (hash === (location.hash || "#")) return;
    if (gesture === "typing" && this.isTyping) history.replaceState(null, "", hash);
    else history.pushState(null, "", hash);
    this.isTyping = gesture === "typing";
  }

  writeDelayed() {
    if (this.delayed) history.replaceState(null, "", this.delayed.hash);
    this.cancelDelayed();
  }

  cancelDelayed() {
    clearTimeout(this.delayed?.timer);
    this.delayed = undefined;
  }
}
