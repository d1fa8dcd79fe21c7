// Making elements. Text from a recording only ever goes into textContent and attributes.

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
export function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Node} parent @param {Tag} tag @param {string} text @param {string} className
 */
export function addElement(parent, tag, text = '', className = '') {
  const element = parent.appendChild(document.createElement(tag));

  element.textContent = text;
  if (className) element.className = className;
  return element;
}

/**
 * The key finds it again after a redraw, so that it keeps the keyboard's focus.
 * @param {Node} parent @param {string} text @param {() => void} act @param {string} key
 */
export function addButton(parent, text, act, key = text) {
  const button = addElement(parent, 'button', text);

  button.dataset.key = key;
  button.onclick = act;
  return button;
}

/** @param {string} id */
export function emptied(id) {
  byId(id).replaceChildren();
  return byId(id);
}

/** @param {string} id @param {[string, string][]} options @param {string} chosen */
export function fillMenu(id, options, chosen) {
  const menu = byId(id);

  menu.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  inputById(id).value = chosen;
  /** @type {HTMLElement} */ (menu.parentElement).hidden = options.length < 2;
}

/** @param {HTMLElement} element @param {HTMLElement} scroller */
export function scrollToMiddle(element, scroller) {
  scroller.scrollTop += element.getBoundingClientRect().top - scroller.getBoundingClientRect().top -
      scroller.clientHeight / 2;
}

/** @param {number} amount @param {boolean} isTime */
export function formatAmount(amount, isTime = true) {
  const units = isTime ? ['ns', 'us', 'ms', 's'] : ['', 'k', 'M', 'G'];
  let step = 0;

  for (; amount >= 999.5 && step < units.length - 1; step++) amount /= 1000;
  return `${Number(amount.toPrecision(amount < 1000 ? 3 : 6))} ${units[step]}`.trim();
}

/** @param {number} part @param {number} whole */
export function formatPercent(part, whole) {
  return `${(100 * part / (whole || 1)).toFixed(2)}%`;
}
