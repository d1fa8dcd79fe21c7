// The chosen function: its whole name, its callers and callees, its lines and its instructions.
import {addButton, addElement, emptied, scrollToMiddle} from './dom.js';
import {nameColumns} from './functions.js';
import {siteLabel} from './profile.js';
import {addTable} from './table.js';

/**
 * @typedef {import('./profile.js').View} View
 * @typedef {import('./state.js').Address} Address
 * @typedef {import('./layout.js').Listing} Listing
 * @typedef {{weight: number, at: string, text: string}} CodeRow
 */

/**
 * @param {HTMLElement} holder @param {[string, string][]} tabs @param {string} chosen
 * @param {(tab: string) => void} choose
 */
export function addTabs(holder, tabs, chosen, choose) {
  for (const [tab, text] of tabs) {
    const button = addButton(holder, text, () => choose(tab));
    button.className = 'tab';
    button.setAttribute('aria-pressed', String(tab === chosen));
  }
}

/**
 * @param {HTMLElement} holder @param {View} view @param {number} chosen @param {Address} address
 */
function drawNeighbours(holder, view, chosen, address) {
  for (const [id, weights] of Object.entries(view.neighbours(chosen))) {
    const [name, object] = nameColumns(view);
    addTable(holder, {
      id,
      columns: [
        {
          name: 'Share',
          look: 'number',
          text: site => view.percent(weights[site]),
          bar: site => weights[site] / view.total[chosen]
        },
        {...name, name: id === 'callers' ? 'Caller' : 'Callee'},
        object,
      ],
      rows:
          [...weights.keys()].filter(site => weights[site]).sort((a, b) => weights[b] - weights[a]),
      empty: `No ${id}.`,
      choose: site => address.change({site}),
    });
  }
}

/** @param {View} view @param {Listing} listing @returns {CodeRow[]} */
function sourceRows({placeWeights}, {places, lines}) {
  const rows = new Map(lines.map(([line, text]) => [line, {weight: 0, at: String(line), text}]));

  for (const [place, line] of places) {
    const row = rows.get(line) ??
        {weight: 0, at: line ? String(line) : '', text: line ? '' : '(no line of this file)'};
    row.weight += placeWeights[place];
    rows.set(line, row);
  }
  return [...rows]
      .sort((a, b) => a[0] - b[0])
      .flatMap(
          ([line, row], i, all) =>
              i && all[i - 1][0] + 1 < line ? [{weight: 0, at: '...', text: ''}, row] : [row]);
}

/** @param {View} view @param {Listing} listing @returns {CodeRow[]} */
function instructionRows({placeWeights}, {places, instructions}) {
  /** @type {Map<number, number>} */
  const weights = new Map();
  let expected = 0;

  for (const [place, , offset] of places)
    weights.set(offset, (weights.get(offset) ?? 0) + placeWeights[place]);
  return instructions.flatMap(([offset, size, text]) => {
    const row = {weight: 0, at: offset.toString(16), text}, follows = offset === expected;
    for (expected = offset; expected < offset + size; expected++)
      row.weight += weights.get(expected) ?? 0;
    return follows ? [row] : [{weight: 0, at: '...', text: ''}, row];
  });
}

/** @param {HTMLElement} holder @param {View} view @param {number} chosen @param {string} tab */
function drawCode(holder, view, chosen, tab) {
  const listings = view.profile.about.listings,
        listing = listings?.find(({site}) => site === chosen);

  if (!listing) {
    addElement(
        holder, 'p',
        listings ?
            'The page holds the code of the hottest named functions only. tacho annotate shows any.' :
            'This page was made without source and instructions.',
        'foot');
    return;
  }
  const rows = (tab === 'source' ? sourceRows : instructionRows)(view, listing);
  const most = rows.reduce((weight, row) => Math.max(weight, row.weight), 0);
  const unread = listing.file && !listing.lines.length ? `cannot read ${listing.file}` : '';
  const caveat = tab === 'source' || !rows.length ? listing.caveat ?? unread : '';

  if (caveat) addElement(holder, 'p', caveat, 'foot');
  const body = addTable(holder, {
    id: tab,
    columns: [
      {
        name: 'Self',
        look: 'number',
        text: row => row.weight ? view.percent(row.weight) : '',
        bar: row => row.weight / (most || 1)
      },
      {name: tab === 'source' ? 'Line' : 'Offset', look: 'number', text: row => row.at},
      {
        name: tab === 'source' ? listing.file ?? 'Source' : 'Instruction',
        look: 'code',
        text: row => row.text
      },
    ],
    rows,
    empty: caveat ? '' : 'Inlined and interpreted functions have no instructions of their own.',
    showsAll: true,
    isChosen: row => most > 0 && row.weight === most,
  });
  const hottest = body.querySelector('.chosen');
  if (hottest instanceof HTMLElement) scrollToMiddle(hottest, holder);
}

/** @param {View} view @param {number} chosen @param {Address} address */
export function drawDetails(view, chosen, address) {
  const head = emptied('chosen'), tools = emptied('tools'), holder = emptied('details');
  const site = view.sites[chosen], state = address.state;

  if (!site) return;
  const whole = site.wholeName ?? site.name;
  const tab = ['source', 'instructions'].includes(state.tab) ? state.tab : '';

  head.textContent = siteLabel({...site, name: whole});
  addTabs(
      tools, [['', 'Calls'], ['source', 'Source'], ['instructions', 'Instructions']], tab,
      next => address.change({tab: next}));
  addButton(tools, 'Copy name', () => {
    getSelection()?.selectAllChildren(head);
    navigator.clipboard?.writeText(whole).catch(() => document.execCommand('copy'));
  });
  addButton(tools, 'Focus', () => address.change({focus: chosen, site: chosen, zoom: ''}));
  if (site.object)
    addButton(
        tools, `Hide ${site.object}`,
        () => address.change({hide: `${state.hide}\n${site.object}`.trim(), site: -1, zoom: ''}),
        'hide');
  holder.scrollTop = 0;
  if (tab)
    drawCode(holder, view, chosen, tab);
  else
    drawNeighbours(holder, view, chosen, address);
}
