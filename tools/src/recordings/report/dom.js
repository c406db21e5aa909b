// Finding and making elements. Text reaches the page only as text nodes, never as markup.

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 */
function findIn(parent, selector, type) {
  const found = parent.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

/** @param {string} id */
const byId = (id) => findIn(document, `#${id}`, HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * Keeps right-to-left text in a name from reordering the words around it.
 * @param {string} name
 */
function isolated(name) {
  const made = element("bdi", "", name);
  made.title = name;
  return made;
}

/**
 * Chooses the option with that value, or else the first, and returns the value chosen.
 * @param {HTMLSelectElement} select
 * @param {string} value
 */
function selectOption(select, value) {
  select.value = value;
  if (select.selectedIndex < 0) select.selectedIndex = 0;
  return select.value;
}

/**
 * Such keys are left to the browser, which uses them for Back, Forward and its own zoom.
 * @param {KeyboardEvent} event
 */
const isBrowserShortcut = (event) => event.altKey || event.ctrlKey || event.metaKey;
