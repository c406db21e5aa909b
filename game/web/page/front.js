// What the page shows around the game: the form, the loading bar and the message.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function element(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no #${id}`);
  return found;
}

export const form = element("form", HTMLFormElement);
export const name = element("name", HTMLInputElement);
export const password = element("password", HTMLInputElement);
const front = element("front", HTMLElement);
const join = element("join", HTMLButtonElement);
const progress = element("progress", HTMLProgressElement);
const message = element("message", HTMLParagraphElement);

/** @param {string} text */
function say(text) {
  const stop = /[.…]$|^$/.test(text) ? "" : ".";
  const sentence = text.charAt(0).toUpperCase() + text.slice(1) + stop;
  // A screen reader would read out even an unchanged message.
  if (message.textContent !== sentence) message.textContent = sentence;
}

/**
 * @param {string} text
 * @param {number} [share] From 0 to 1, where it is known.
 */
export function showProgress(text, share) {
  front.hidden = progress.hidden = false;
  join.disabled = true;
  if (share === undefined) progress.removeAttribute("value");
  else progress.value = share;
  say(text);
}

/** @param {string} text */
export function showForm(text) {
  // After play, keys that are still held must not type into a field.
  const wasPlaying = form.hidden;
  front.hidden = form.hidden = join.disabled = false;
  progress.hidden = true;
  say(text);
  if (!wasPlaying) (/password/.test(text) ? password : name).focus();
}

/**
 * For what joining again would not mend.
 * @param {string} text
 */
export function showFailure(text) {
  front.hidden = false;
  form.hidden = progress.hidden = true;
  document.exitPointerLock();
  say(text);
}

export function hide() {
  front.hidden = true;
  say("");
}
