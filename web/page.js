// Draws the whole page from the state, and ties the controls to that.
import {colourByChange, colourByKind, colourByMetric, colourByObject, tintStyle} from './colours.js';
import {addTabs, drawDetails} from './details.js';
import {addButton, addElement, byId, emptied, fillMenu, formatAmount, inputById} from './dom.js';
import {Flame} from './flame.js';
import {changeFinder, drawChanges, drawFunctions} from './functions.js';
import {NONE} from './layout.js';
import {matcher, Profile, siteLabel} from './profile.js';
import {Address} from './state.js';
import {STATE_COLOURS, Timeline} from './timeline.js';
import {drawPath, drawStretch, drawWaits} from './waits.js';

/** @typedef {import('./profile.js').View} View @typedef {import('./state.js').State} State */

const NOTES_SHOWN = 4;
const SWITCHES = /** @type {const} */ (['invert', 'merge', 'fold', 'close']);
const NS_PER_MS = 1e6;

/** @param {import('./layout.js').Site} site */
function siteKey({name, wholeName, object, kind}) {
  return `${wholeName ?? name}\n${object}\n${kind}`;
}

/** @param {View} view */
function hottestInWords(view) {
  const [first, ...others] = view.functions.slice(0, 3).filter(site => view.self[site]);

  if (first === undefined) return 'Nothing was sampled here.';
  const callers = view.neighbours(first).callers, name = view.sites[first].name;
  const caller = callers.reduce(
      (best, weight, site) => site !== first && weight > (callers[best] ?? 0) ? site : best, NONE);
  const isMost = caller !== NONE && view.sites[caller].kind !== 'label' &&
      callers[caller] > view.total[first] / 2;
  const rest = others.map(site => `${view.sites[site].name} ${view.percent(view.self[site])}`);

  return `${name} takes ${view.percent(view.self[first])}` +
      (isMost ? `, mostly called from ${view.sites[caller].name}.` : '.') +
      (rest.length ? ` Then ${rest.join(' and ')}.` : '');
}

/**
 * Each shows its finding, and opens to the rest.
 * @param {HTMLElement} holder @param {string[]} notes
 */
function addNotes(holder, notes) {
  for (const note of notes.slice(0, NOTES_SHOWN)) {
    const [finding] = note.split(/; |, in |, because | where /);
    const details = finding === note ? null : addElement(holder, 'details');
    addElement(details ?? holder, details ? 'summary' : 'p', finding);
    if (details) addElement(details, 'p', note);
  }
  if (notes.length <= NOTES_SHOWN) return;
  const rest = addElement(holder, 'details');
  addElement(rest, 'summary', `${notes.length - NOTES_SHOWN} more`);
  for (const note of notes.slice(NOTES_SHOWN)) addElement(rest, 'p', note);
}

class Page {
  /**
   * @param {Profile[]} profiles one, or the old and the new @param {import('./layout.js').Opening}
   *     opening
   */
  constructor(profiles, {inverted, comparison}) {
    this.profiles = profiles;
    this.profile = profiles[profiles.length - 1];
    this.comparison = comparison;
    this.changeOf = changeFinder(comparison?.changes ?? []);
    const {colourBy: colour, wall} = this.profile.about;
    this.address = new Address(
        {invert: inverted, colour, list: wall?.critical_path.length ? 'path' : ''},
        () => this.draw());
    this.timeline = new Timeline(this.profile, this.address);
    this.flames = profiles.map(({about}, i) => {
      const side = addElement(byId('flames'), 'section');
      if (comparison) addElement(side, 'h2', `${i ? 'After' : 'Before'}: ${about.file}`);
      const holder = addElement(side, 'div', '', 'flame');
      holder.tabIndex = 0;
      holder.setAttribute('aria-label', 'Flame graph: the arrows move, and Enter zooms');
      return new Flame(holder);
    });
    // In a comparison the state counts the new side's sites, and then those that only the old has.
    /** @type {number[]} */
    this.oldSites = [];
    if (comparison) {
      const known = new Map(this.profile.sites.map((site, i) => [siteKey(site), i]));
      this.oldSites = profiles[0].sites.map(
          site => known.get(siteKey(site)) ?? this.profile.sites.push(site) - 1);
    }
  }

  drawHeading() {
    const {command, file, threads} = this.profile.about, holder = byId('notes');
    const notes = this.profiles.flatMap(
        ({about}) => about.notes.map(note => this.comparison ? `${about.file}: ${note}` : note));

    document.title = byId('title').textContent = byId('title').title =
        command || [threads[0]?.name, file].filter(Boolean).join(' in ');
    addNotes(holder, notes);
    byId('time-panel').hidden = Boolean(this.comparison);
    document.body.classList.toggle('comparison', Boolean(this.comparison));
    document.body.classList.toggle('wall', Boolean(this.profile.about.wall));
    if (this.profile.about.wall)
      for (const [state, colour] of Object.entries(STATE_COLOURS))
        addElement(byId('states'), 'span', state).style.borderColor = colour;
  }

  /** @param {View} view */
  drawControls(view) {
    const state = this.address.state, {weighings, metrics, wall, slice} = this.profile.about;
    const all = this.comparison ? [] : [...weighings.entries()], whole = view.weighing.whole;
    /** @type {(index: number) => string} */
    const milliseconds = index => String(Number((index * slice / NS_PER_MS).toPrecision(6)));
    const [first, last] = this.profile.range(state);
    /** @type {[string, string][]} */
    const colours = [['', this.comparison ? 'change' : 'kind of code'], ['object', 'object']];

    for (const {name} of metrics) colours.push([name, name]);
    fillMenu(
        'event', all.filter(([, each]) => !each.coreType).map(([i, {name}]) => [String(i), name]),
        String(whole));
    fillMenu(
        'core-type',
        all.filter(([, each]) => each.whole === whole)
            .map(([i, {coreType}]) => [String(i), coreType ?? 'all']),
        String(weighings.indexOf(view.weighing)));
    fillMenu(
        'time', wall ? [['', 'all'], ['running', 'running'], ['waiting', 'waiting']] : [],
        state.time);
    fillMenu('colour', colours, state.colour);
    for (const name of SWITCHES) inputById(name).checked = state[name];
    if (inputById('search').value !== state.search) inputById('search').value = state.search;
    inputById('from').value = milliseconds(first);
    inputById('to').value = milliseconds(last + 1);
  }

  /** Names all that narrows the view, each with its way out. */
  drawFilters() {
    const state = this.address.state, profile = this.profile, holder = emptied('filters');
    const [first, last] = profile.range(state), hidden = state.hide.split('\n').filter(Boolean);
    /** @type {(text: string, undo: Partial<State>) => void} */
    const add = (text, undo) => {
      addButton(holder, text, () => this.address.change(undo)).title = 'Remove';
    };

    if (state.thread !== NONE)
      add(`thread ${profile.about.threads[state.thread] ? profile.threadName(state.thread) : '?'}`,
          {thread: NONE});
    if (state.group !== NONE)
      add(`threads ${profile.sites[state.group]?.name ?? '?'}`, {group: NONE});
    if (state.from !== NONE || state.to !== NONE)
      add([first, last + 1].map(at => formatAmount(at * profile.about.slice)).join(' to '),
          {from: NONE, to: NONE});
    if (profile.sites[state.focus])
      add(`focus on ${siteLabel(profile.sites[state.focus])}`, {focus: NONE, zoom: ''});
    for (const object of hidden)
      add(`without ${object}`, {hide: hidden.filter(each => each !== object).join('\n'), zoom: ''});
    if (state.zoom) add('zoomed', {zoom: ''});
  }

  /** @param {View} view */
  drawVerdict(view) {
    const {wall, metrics} = this.profile.about;
    const count = view.weighing.hasWaits ? '' : `${view.samples} samples, `;
    const wholes =
        metrics.filter(({isDetail}) => !isDetail).slice(0, 6).map(({name,
                                                                    whole}) => `${name} ${whole}`);

    byId('summary').textContent = `${count}${view.amount(view.whole)} of ${view.weighing.measure}`;
    byId('verdict').textContent =
        this.comparison?.summary.trim() ?? wall?.verdict ?? hottestInWords(view);
    byId('metrics').textContent =
        wholes.length ? `Metrics, always of the whole recording: ${wholes.join(', ')}` : '';
  }

  /** @param {View} view */
  colouring(view) {
    const colour = this.address.state.colour;
    const metric = view.profile.about.metrics.find(({name}) => name === colour);

    if (metric) return colourByMetric(metric);
    if (colour === 'object') return colourByObject(this.profile.view(this.address.state));
    return this.comparison ? colourByChange(this.changeOf) : colourByKind(view);
  }

  /** @param {number} side @param {number} chosen */
  drawFlame(side, chosen) {
    const state = this.address.state, profile = this.profiles[side],
          isOld = profile !== this.profile;
    /** @type {(site: number) => number} */
    const own = site => isOld ? this.oldSites.indexOf(site) : site;
    // A function that this side lacks leaves it empty, as a range without samples does.
    const lacksFocus = state.focus !== NONE && own(state.focus) === NONE;
    const view = profile.view(
        lacksFocus ? {...state, from: profile.slices} : {...state, focus: own(state.focus)});
    const matches = matcher(state.search), colouring = this.colouring(view);
    const marked = state.search.trim() ?
        view.sites.map(site => matches(site.name, site.wholeName, site.object)) :
        [];

    this.flames[side].draw({
      view,
      marked,
      colouring,
      inverted: state.invert,
      zoom: state.zoom ? state.zoom.split('.').map(Number).map(own) : [],
      chosen: own(chosen),
      onZoom: path => {
        const sites = path.map(site => isOld ? this.oldSites[site] : site);
        this.address.change({zoom: sites.join('.'), site: sites[sites.length - 1] ?? NONE});
      },
    });
    byId('matched').textContent =
        marked.length ? `${view.percent(view.matching(marked))} match` : '';
    const legend = emptied('legend');
    for (const [text, tint] of colouring.legend)
      addElement(legend, 'span', text).style.cssText = tintStyle(tint);
  }

  /** @param {View} view @param {number[]} rows @param {number} chosen */
  drawList(view, rows, chosen) {
    const address = this.address, wall = this.profile.about.wall, list = address.state.list;
    const scrolled = byId('list').scrollTop, holder = emptied('list'), tabs = emptied('lists');

    if (wall)
      addTabs(
          tabs, [['path', 'Critical path'], ['waits', 'Waits'], ['', 'Functions']], list,
          next => address.change({list: next, sort: ''}));
    if (this.comparison)
      drawChanges(
          holder, this.comparison.changes, view.sites[chosen] && this.changeOf(view.sites[chosen]),
          change => address.change({site: this.siteOfChange(change)}), address);
    else if (wall && list === 'waits')
      drawWaits(holder, this.profile, wall, address);
    else if (wall && list === 'path')
      drawPath(holder, this.profile, wall, address);
    else
      drawFunctions(holder, view, rows, chosen, address);
    holder.scrollTop = scrolled;
  }

  /** @param {import('./layout.js').Change} change */
  siteOfChange(change) {
    return this.profile.sites.findIndex(
        site => site.kind !== 'inlined' && this.changeOf(site) === change);
  }

  draw() {
    const state = this.address.state, view = this.profile.view(state),
          matches = matcher(state.search);
    const focused =
        document.activeElement instanceof HTMLElement && document.activeElement.dataset.key;
    const rows = view.functions.filter(
        site =>
            matches(view.sites[site].name, view.sites[site].wholeName, view.sites[site].object));
    const change = state.search.trim() ? undefined : this.comparison?.changes[0];
    const chosen = view.sites[state.site] ? state.site :
        change                            ? this.siteOfChange(change) :
                                            rows[0] ?? NONE;

    byId('tip').textContent = '';
    this.drawControls(view);
    this.drawFilters();
    this.drawVerdict(view);
    if (!this.comparison) this.timeline.draw();
    drawStretch(this.profile, this.address);
    this.drawList(view, rows, chosen);
    drawDetails(view, chosen, this.address);
    this.profiles.forEach((_, side) => this.drawFlame(side, chosen));
    const again = focused && document.querySelector(`[data-key="${CSS.escape(focused)}"]`);
    if (again instanceof HTMLElement) again.focus({preventScroll: true});
  }

  listen() {
    const address = this.address, slice = this.profile.about.slice / NS_PER_MS;
    const reset = () => address.change({...address.defaults, event: address.state.event});
    const chooseRange = () => {
      const ends = ['from', 'to'].map(id => Math.round(Number(inputById(id).value) / slice));
      const from = Math.max(0, Math.min(...ends, this.profile.slices - 1));
      address.change({from, to: Math.max(from, Math.max(...ends) - 1)});
    };

    for (const id of ['event', 'core-type'])
      byId(id).onchange = () => address.change({event: Number(inputById(id).value)});
    for (const id of ['time', 'colour'])
      byId(id).onchange = () => address.change({[id]: inputById(id).value});
    for (const id of SWITCHES)
      byId(id).onchange = () =>
          address.change({[id]: inputById(id).checked, ...id === 'close' ? {} : {zoom: ''}});
    byId('from').onchange = byId('to').onchange = chooseRange;
    byId('search').oninput = () => {
      address.state.site = NONE;
      address.change({search: inputById('search').value});
    };
    byId('reset').onclick = reset;
    window.onresize = () => this.draw();
    // The browser may put older values back into the controls.
    window.onpageshow = () => setTimeout(() => this.drawControls(this.profile.view(address.state)));
    document.onkeydown = event => {
      if (event.key === 'Escape') reset();
      if (event.key !== '/' || event.target === byId('search')) return;
      event.preventDefault();
      byId('search').focus();
    };
  }
}

export function openPage() {
  const texts = (/** @type {string} */ query) =>
      Array.from(document.querySelectorAll(query), each => each.textContent ?? '');
  const numbers = texts('script.numbers'), settings = document.documentElement.dataset;
  const profiles =
      texts('script.description').map((text, i) => new Profile(JSON.parse(text), numbers[i]));
  const page = new Page(profiles, JSON.parse(texts('#opening')[0]));

  settings.theme = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  byId('theme').onclick = () => settings.theme = settings.theme === 'dark' ? 'light' : 'dark';
  page.drawHeading();
  page.listen();
  page.draw();
  settings.openedMs = performance.now().toFixed(0);
}
