// Any table of the page: rows that the keyboard reaches, headings that sort, and a way to the rest.
import {addButton, addElement} from './dom.js';

const ROWS_AT_FIRST = 100;

/** @type {Map<string, number>} How many rows the user has asked for, by table. */
const rowLimits = new Map();

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} name
 * @property {(row: Row) => string} text
 * @property {'number'|'wide'|'name'|'side'|'code'} look
 * @property {(row: Row) => number} [value] what it sorts by, largest first; else its text
 * @property {(row: Row) => number} [bar] from 0 to 1
 * @property {(row: Row) => string} [badge]
 */

/**
 * @template Row
 * @typedef {object} TableChoices
 * @property {string} id
 * @property {Column<Row>[]} columns
 * @property {Row[]} rows
 * @property {string} empty what to say if there are none
 * @property {boolean} [showsAll]
 * @property {(row: Row) => void} [choose]
 * @property {(row: Row) => boolean} [isChosen]
 * @property {import('./state.js').Address} [sorting] keeps the order, if headings can sort
 */

/** @template Row @param {Row[]} rows @param {Column<Row>} column */
function sortedRows(rows, {value, text}) {
  const compare = new Intl.Collator().compare;

  return [...rows].sort((a, b) => value ? value(b) - value(a) || 0 : compare(text(a), text(b)));
}

/** @template Row @param {HTMLElement} table @param {TableChoices<Row>} choices */
function addHeadings(table, {id, columns, sorting}) {
  const head = addElement(addElement(table, 'thead'), 'tr');

  for (const {name, look, value} of columns) {
    const cell = addElement(head, 'th', sorting ? '' : name, look);
    cell.title = name;
    if (!sorting) continue;
    const {sort, reverse} = sorting.state;
    addButton(
        cell, name, () => sorting.change({sort: name, reverse: sort === name && !reverse}),
        `${id} ${name}`);
    if (sort === name)
      cell.setAttribute('aria-sort', Boolean(value) === reverse ? 'ascending' : 'descending');
  }
}

/** @param {KeyboardEvent} event */
function moveAmongRows(event) {
  const row = /** @type {HTMLElement} */ (event.target);
  const next = {ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling}[event.key];

  if (event.key === 'Enter') row.click();
  if (!(next instanceof HTMLElement)) return;
  event.preventDefault();
  next.focus();
}

/** @template Row @param {HTMLElement} body @param {Row} row @param {TableChoices<Row>} choices */
function addRow(body, row, {id, columns, choose, isChosen}) {
  const index = body.childElementCount;
  const line = addElement(body, 'tr', '', isChosen?.(row) ? 'chosen' : '');

  for (const {text, look, bar, badge} of columns) {
    const cell = addElement(line, 'td', '', look);
    if (badge?.(row)) addElement(cell, 'small', badge(row), 'badge');
    cell.append(text(row));
    if (look !== 'number') cell.title = text(row);
    if (bar) cell.style.setProperty('--bar', `${100 * bar(row)}%`);
  }
  if (!choose) return;
  line.tabIndex = index ? -1 : 0;
  line.dataset.key = `${id} ${index}`;
  line.onkeydown = moveAmongRows;
  line.onclick = event => {
    const selection = getSelection();
    if (!event.detail || selection?.isCollapsed || !line.contains(selection?.anchorNode ?? null))
      choose(row);
  };
}

/** @template Row @param {HTMLElement} holder @param {TableChoices<Row>} choices */
export function addTable(holder, choices) {
  const {id, columns, sorting} = choices, table = addElement(holder, 'table');
  const column = columns.find(({name}) => name === sorting?.state.sort);
  const rows = column ? sortedRows(choices.rows, column) : choices.rows;

  if (column && sorting?.state.reverse) rows.reverse();
  table.id = id;
  addHeadings(table, choices);
  const body = addElement(table, 'tbody'), foot = addElement(holder, 'p', '', 'foot');
  const show = (/** @type {number} */ limit) => {
    for (const row of rows.slice(body.childElementCount, limit)) addRow(body, row, choices);
    foot.textContent = rows.length ? '' : choices.empty;
    if (rows.length > limit)
      addButton(foot, `${rows.length - limit} more`, () => {
        rowLimits.set(id, 10 * limit);
        show(10 * limit);
        /** @type {HTMLElement} */ (body.children[limit]).focus();
      });
  };
  show(choices.showsAll ? Infinity : rowLimits.get(id) ?? ROWS_AT_FIRST);
  return body;
}
