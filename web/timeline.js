// A track for each thread, or each group of like ones, on which a range of time is selected.
import {addButton, addElement, byId, emptied, formatAmount} from './dom.js';
import {NONE} from './layout.js';

const TRACKS_AT_FIRST = 30;
const TRACK_BARS = 256;
const TRACK_WIDTH = 4 * TRACK_BARS;
const TRACK_HEIGHT = 18;

/** @type {Record<string, string>} */
export const STATE_COLOURS = {
  running: '#2e9e5b',
  runnable: '#e8a317',
  blocked: '#8fa3c0',
  mixed: '#a67fd0',
  unknown: '#8885',
  'critical path': '#e02d3c',
};

/** @typedef {{label: string, thread: number, group: number, members: number[]}} Track */

export class Timeline {
  /**
   * @param {import('./profile.js').Profile} profile @param {import('./state.js').Address} address
   */
  constructor(profile, address) {
    this.profile = profile;
    this.address = address;
    this.limit = TRACKS_AT_FIRST;
    this.key = '';
    this.span = [0, 1];
  }

  /**
   * The busiest first. A chosen group is followed by its threads.
   * @returns {Track[]}
   */
  listTracks() {
    const profile = this.profile, state = this.address.state, wall = profile.about.wall;
    const totals = profile.threadTotals(profile.weighing(state));
    const commands = new Map(wall?.lives.map(({thread, command}) => [thread, command]));
    /** @type {(thread: number) => Track} */
    const alone = thread => ({
      label: `${profile.threadName(thread)} ${commands.get(thread) ?? ''}`.trim(),
      thread,
      group: NONE,
      members: [thread],
    });

    if (wall) return [...totals.keys()].map(alone);
    const busy = [...totals.keys()]
                     .filter(thread => totals[thread] || thread === state.thread)
                     .sort((a, b) => totals[b] - totals[a]);
    /** @type {Map<number, number[]>} */
    const groups = new Map(busy.map(thread => [profile.threadGroups[thread], []]));

    for (const thread of busy) groups.get(profile.threadGroups[thread])?.push(thread);
    const tracks = !state.merge ? busy.map(alone) : [...groups].flatMap(([group, members]) => {
      if (members.length < 2 || group === NONE) return members.map(alone);
      const isOpen = group === state.group || members.includes(state.thread);
      return [
        {label: `${profile.sites[group].name} (${members.length})`, thread: NONE, group, members},
        ...isOpen ? members.map(alone) : [],
      ];
    });
    const all = {label: `all threads (${busy.length})`, thread: NONE, group: NONE, members: busy};
    return groups.size > 1 || !state.merge ? [all, ...tracks] : tracks;
  }

  /** @param {Track[]} tracks @param {CanvasRenderingContext2D[]} pens */
  paintSamples(tracks, pens) {
    const profile = this.profile, slice = profile.numbers.slice, [first, end] = this.span;
    const count = Math.min(TRACK_BARS, end - first),
          bars = tracks.map(() => new Float64Array(count));
    /** @type {Float64Array[][]} */
    const barsOf = profile.about.threads.map(() => []);

    tracks.forEach(({members}, i) => members.forEach(thread => barsOf[thread].push(bars[i])));
    profile.forEachSample(profile.weighing(this.address.state), (i, thread, weight) => {
      if (slice[i] < first || slice[i] >= end) return;
      const bar = Math.floor((slice[i] - first) * count / (end - first)), own = barsOf[thread];
      for (let k = 0; k < own.length; k++) own[k][bar] += weight;
    });
    pens.forEach((pen, i) => {
      const tallest = Math.max(...bars[i]) || 1, width = TRACK_WIDTH / count;
      pen.fillStyle = '#4c8bf5';
      bars[i].forEach(
          (weight, bar) => pen.fillRect(
              width * bar, TRACK_HEIGHT, width, -Math.ceil(TRACK_HEIGHT * weight / tallest)));
    });
  }

  /** @param {Track[]} tracks @param {CanvasRenderingContext2D[]} pens */
  paintStates(tracks, pens) {
    const {about, stretches} = this.profile, [first, last] = this.span;
    const penOf = new Map(tracks.map(({thread}, i) => [thread, pens[i]]));
    const scale = TRACK_WIDTH / ((last - first) * about.slice);
    /**
     * @type {(thread: number, start: number, end: number, colour: string, top: number, height:
     *     number) => void}
     */
    const paint = (thread, start, end, colour, top, height) => {
      const pen = penOf.get(thread);
      if (!pen) return;
      pen.fillStyle = colour;
      pen.fillRect((start - first * about.slice) * scale, top, (end - start) * scale, height);
    };
    const chosen = stretches[this.address.state.stretch];

    for (const {thread, start, end, state} of stretches)
      paint(thread, start, end, STATE_COLOURS[state], 1, TRACK_HEIGHT - 5);
    for (const [start, length, thread] of about.wall?.path ?? [])
      paint(thread, start, start + length, STATE_COLOURS['critical path'], TRACK_HEIGHT - 4, 3);
    if (chosen)
      paint(
          chosen.thread, chosen.start, Math.max(chosen.end, chosen.start + 2 / scale), '#0007', 1,
          TRACK_HEIGHT - 5);
  }

  /** @param {number} first @param {number} last */
  shade(first, last) {
    const [start, end] = this.span, style = byId('timeline').style;

    style.setProperty('--from', `${100 * (first - start) / (end - start)}%`);
    style.setProperty('--to', `${100 * (last + 1 - start) / (end - start)}%`);
  }

  /** @param {PointerEvent} down @param {HTMLElement} strip @param {number} thread */
  drag(down, strip, thread) {
    const {left, width} = strip.getBoundingClientRect(), [start, end] = this.span;
    /** @type {(event: PointerEvent) => number} */
    const at = event => Math.max(
        start, Math.min(end - 0.001, start + (event.clientX - left) / width * (end - start)));
    /** @type {(event: PointerEvent) => number[]} */
    const range = event => [at(down), at(event)].map(Math.floor).sort((a, b) => a - b);

    window.onpointermove = event => this.shade(range(event)[0], range(event)[1]);
    window.onpointerup = event => {
      const [from, to] = range(event), time = at(down) * this.profile.about.slice;
      window.onpointermove = window.onpointerup = null;
      if (Math.abs(event.clientX - down.clientX) > 2)
        this.address.change({from, to});
      else if (this.profile.about.wall)
        this.address.change({
          stretch: this.profile.stretches.findIndex(
              each => each.thread === thread && each.start <= time && time < each.end)
        });
      else
        this.address.change({from: NONE, to: NONE});
    };
  }

  /** @param {Track} track */
  addTrack({label, thread, group}) {
    const state = this.address.state, row = addElement(byId('timeline'), 'div', '', 'track');
    const isChosen = thread === state.thread && group === state.group;
    const button = addButton(
        row, label,
        () => this.address.change(isChosen ? {thread: NONE, group: NONE} : {thread, group}));
    const strip = addElement(row, 'div', '', 'strip'), canvas = addElement(strip, 'canvas');

    button.title = label;
    button.setAttribute('aria-pressed', String(isChosen));
    canvas.width = TRACK_WIDTH;
    canvas.height = TRACK_HEIGHT;
    strip.onpointerdown = down => this.drag(down, strip, thread);
    return /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  }

  draw() {
    const state = this.address.state, {about, slices} = this.profile;
    const [first, last] = this.profile.range(state), holder = byId('timeline');

    this.span = state.close && first <= last ? [first, last + 1] : [0, slices];
    this.shade(first, last);
    const key = [
      state.event, state.thread, state.group, state.merge, state.stretch, this.span, this.limit
    ].join();
    if (key === this.key) return;
    this.key = key;
    const all = this.listTracks(), scrolled = holder.scrollTop;
    const wanted = [state.thread, this.profile.stretches[state.stretch]?.thread].filter(
        thread => thread !== NONE);
    const tracks = all.filter(({thread}, i) => i < this.limit || wanted.includes(thread));

    holder.replaceChildren();
    const pens = tracks.map(track => this.addTrack(track));
    if (about.wall)
      this.paintStates(tracks, pens);
    else
      this.paintSamples(tracks, pens);
    if (all.length > tracks.length)
      addButton(holder, `${all.length - tracks.length} more threads`, () => {
        this.limit *= 10;
        this.draw();
      });
    holder.scrollTop = scrolled;
    pens[tracks.findIndex(({thread}) => wanted.includes(thread))]?.canvas.scrollIntoView(
        {block: 'nearest'});
    const axis = emptied('axis');
    for (const slice of [this.span[0], (this.span[0] + this.span[1]) / 2, this.span[1]])
      addElement(axis, 'span', formatAmount(slice * about.slice));
  }
}
