// Making elements. Text from the recording only ever goes into textContent.

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Node} parent @param {Tag} tag @param {string} text @param {string} className
 */
function addElement(parent, tag, text = '', className = '') {
  const element = parent.appendChild(document.createElement(tag));

  element.textContent = text;
  if (className) element.className = className;
  return element;
}

/** @param {number} amount @param {boolean} isTime */
function formatAmount(amount, isTime) {
  const units = isTime ? ['ns', 'us', 'ms', 's'] : ['', 'k', 'M', 'G'];
  let step = 0;

  for (; amount >= 1000 && step < units.length - 1; step++) amount /= 1000;
  return `${Number(amount.toPrecision(3))} ${units[step]}`.trim();
}
