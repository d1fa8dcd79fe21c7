// The table of functions, and the table of their changes in a comparison.
import {matcher} from './profile.js';
import {addTable} from './table.js';

/**
 * @typedef {import('./profile.js').View} View
 * @typedef {import('./state.js').Address} Address
 * @typedef {import('./layout.js').Change} Change
 */

const METRIC_COLUMNS = 5;

/** @param {View} view @returns {import('./table.js').Column<number>[]} */
export function nameColumns({sites}) {
  const badge = (/** @type {number} */ site) => sites[site].kind === 'inlined' ? 'inlined' : '';

  return [
    {name: 'Function', look: 'name', text: site => sites[site].name, badge},
    {name: 'Object', look: 'side', text: site => sites[site].object},
  ];
}

/** @param {View} view @param {string} colour @returns {import('./table.js').Column<number>[]} */
function metricColumns(view, colour) {
  const all = view.profile.about.metrics;
  const usual = all.filter(({isDetail}) => !isDetail).slice(0, METRIC_COLUMNS);

  return all.filter(each => usual.includes(each) || each.name === colour).map(({name, self}) => {
    const estimates = new Map(self.map(each => [each[0], each]));
    return {
      name,
      look: 'wide',
      text: site => estimates.get(site)?.[2] ?? '-',
      value: site => estimates.get(site)?.[1] ?? -Infinity,
    };
  });
}

/**
 * @param {HTMLElement} holder @param {View} view @param {number[]} rows @param {number} chosen
 * @param {Address} address
 */
export function drawFunctions(holder, view, rows, chosen, address) {
  const {self, total, inlinedSelf, sites} = view, search = address.state.search.trim();
  const [name, object] = nameColumns(view);
  /** @type {(site: number) => string} */
  const own = site => sites[site].kind === 'inlined' && !self[site] ?
      `(${view.percent(inlinedSelf[site])})` :
      view.percent(self[site]);

  addTable(holder, {
    id: 'functions',
    columns: [
      {
        name: 'Self',
        look: 'number',
        text: own,
        value: site => self[site],
        bar: site => self[site] / view.whole
      },
      {
        name: 'Total',
        look: 'number',
        text: site => view.percent(total[site]),
        value: site => total[site],
        bar: site => total[site] / view.whole
      },
      name,
      ...metricColumns(view, address.state.colour),
      object,
    ],
    rows,
    empty: search ? `No function or object matches "${search}".` : 'Nothing was sampled here.',
    choose: site => address.change({site}),
    isChosen: site => site === chosen,
    sorting: address,
  });
}

/**
 * A symbol comes after its level, as in "[k] ".
 * @param {Change} change
 */
export function changeName({keys}) {
  return keys.symbol?.replace(/^\[.\] /, '') ?? Object.values(keys).join(' ');
}

/**
 * @param {Change[]} changes
 * @returns {(site: import('./layout.js').Site) => Change|undefined}
 */
export function changeFinder(changes) {
  const byName = new Map([...changes].reverse().map(
      change =>
          [`${change.keys.dso ?? ''}\n${change.keys.symbol ? changeName(change) : ''}`, change]));

  return ({name,
           wholeName,
           object}) => [`${object}\n${name}`, `${object}\n${wholeName}`, `\n${name}`, `${object}\n`]
                           .map(key => byName.get(key))
                           .find(Boolean);
}

/**
 * @param {HTMLElement} holder @param {Change[]} changes @param {Change|undefined} chosen
 * @param {(change: Change) => void} choose @param {Address} address
 */
export function drawChanges(holder, changes, chosen, choose, address) {
  const matches = matcher(address.state.search);

  addTable(holder, {
    id: 'changes',
    columns: [
      {name: 'Before', look: 'number', text: row => row.beforeText, value: row => row.before},
      {name: 'After', look: 'number', text: row => row.afterText, value: row => row.after},
      {
        name: 'Change',
        look: 'number',
        text: row => row.change,
        value: row => row.after - row.before
      },
      {name: 'Verdict', look: 'number', text: row => row.verdict ?? '-'},
      {name: 'Function', look: 'name', text: changeName},
      {name: 'Interval', look: 'side', text: row => row.interval},
      {name: 'Object', look: 'side', text: row => row.keys.dso ?? ''},
    ],
    rows: changes.filter(({keys}) => matches(...Object.values(keys))),
    empty: 'No function or object matches.',
    choose,
    isChosen: row => row === chosen,
    sorting: address,
  });
}
