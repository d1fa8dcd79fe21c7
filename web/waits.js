// Wall time: the table of waits, the critical path, and the step from a wait to its waker.
import {addButton, addElement, emptied, formatAmount, formatPercent} from './dom.js';
import {NONE} from './layout.js';
import {matcher} from './profile.js';
import {addTable} from './table.js';

/**
 * @typedef {import('./profile.js').Profile} Profile
 * @typedef {import('./state.js').Address} Address
 * @typedef {import('./layout.js').Wall} Wall
 */

/**
 * @param {HTMLElement} holder @param {Profile} profile @param {Wall} wall @param {Address} address
 */
export function drawWaits(holder, profile, wall, address) {
  const state = address.state, [first, last] = profile.range(state), slice = profile.about.slice;
  const rows = wall.waits.map(wait => ({...wait, inView: 0, longest: NONE, rank: 0}));
  const matches = matcher(state.search);

  profile.stretches.forEach(({thread, start, end, wait, waker}, index) => {
    const row = rows[wait],
          inside = Math.min(end, (last + 1) * slice) - Math.max(start, first * slice);
    if (!row || inside <= 0 || ![NONE, thread].includes(state.thread)) return;
    row.inView += inside;
    // One that leads to a waker comes before any that does not.
    const rank = inside + (waker === NONE ? 0 : profile.about.duration);
    if (rank > row.rank) Object.assign(row, {longest: index, rank});
  });
  addTable(holder, {
    id: 'waits',
    columns: [
      {
        name: 'In view',
        look: 'number',
        text: row => formatAmount(row.inView),
        value: row => row.inView
      },
      {
        name: 'In all',
        look: 'number',
        text: row => formatAmount(row.total),
        value: row => row.total
      },
      {name: 'Count', look: 'number', text: row => String(row.count), value: row => row.count},
      {name: 'Kind', look: 'number', text: row => row.kind},
      {
        name: 'Waits in',
        look: 'name',
        text: row => [row.function, row.object].filter(Boolean).join(' for '),
        badge: row => row.idle ? 'idle' : ''
      },
      {
        name: 'Woken by',
        look: 'side',
        text: row => Object.values(row.woken_by).filter(text => typeof text === 'string').join(': ')
      },
    ],
    rows: rows.filter(row => matches(row.kind, row.function ?? '', row.object ?? '')),
    empty: 'No waits. Their causes are recorded only with the rights to trace the scheduler.',
    choose: row => address.change({stretch: row.longest}),
    isChosen: row => row === rows[profile.stretches[state.stretch]?.wait],
    sorting: address,
  });
}

/**
 * @param {HTMLElement} holder @param {Profile} profile @param {Wall} wall @param {Address} address
 */
export function drawPath(holder, profile, {critical_path: rows}, address) {
  const whole = rows.reduce((sum, row) => sum + row.total, 0);

  addTable(holder, {
    id: 'path',
    columns: [
      {
        name: 'Share',
        look: 'number',
        text: row => formatPercent(row.total, whole),
        bar: row => row.total / whole
      },
      {name: 'Time', look: 'number', text: row => formatAmount(row.total)},
      {name: 'State', look: 'number', text: row => row.kind ?? row.state},
      {
        name: 'Function',
        look: 'name',
        text: row => [row.function, row.object].filter(Boolean).join(' for ')
      },
      {name: 'Thread', look: 'side', text: row => row.comm ?? ''},
    ],
    rows,
    empty: 'There is no critical path, since the recording has no wake-ups.',
    choose: row => address.change({
      site: profile.sites.findIndex(
          ({name, wholeName}) => row.function === name || row.function === wholeName)
    }),
  });
}

/** @param {Profile} profile @param {Address} address */
export function drawStretch(profile, address) {
  const holder = emptied('stretch'), stretch = profile.stretches[address.state.stretch];

  if (!stretch) return;
  const {thread, start, end, state, waker, wakerName, wakerFunction} = stretch;
  const wait = profile.about.wall?.waits[stretch.wait], slice = profile.about.slice;

  addElement(holder, 'span', [
    `${profile.threadName(thread)}: ${state} for ${formatAmount(end - start)}`,
    wait?.function && ` in ${wait.function}`,
    wait && ` (${wait.kind})`,
    wakerName && `, woken by ${waker === NONE ? wakerName : profile.threadName(waker)}`,
    wakerFunction && ` in ${wakerFunction}`,
    ' ',
  ].filter(Boolean).join(''));
  if (waker !== NONE)
    addButton(holder, 'Go to the waker', () => address.change({
      thread: waker,
      from: Math.floor(start / slice),
      to: Math.floor(end / slice),
      site: NONE,
      zoom: '',
      stretch: profile.stretches.findIndex(each => each.thread === waker && each.end >= end),
    }));
}
