// A strip of activity for each thread, on which a range of time is selected.

const TRACKS_SHOWN = 100;
const TRACK_BARS = 256;
const TRACK_HEIGHT = 20;

class Timeline {
  /** @param {Profile} profile @param {Weighing} weighing @param {() => void} changed */
  constructor(profile, weighing, changed) {
    const totals = new Float64Array(profile.about.threads.length);

    this.profile = profile;
    this.changed = changed;
    this.thread = NONE;
    this.range = [0, profile.about.slices - 1];
    profile.forEachSample(weighing, (_, thread, weight) => totals[thread] += weight);
    const busy =
        [...totals.keys()].filter(thread => totals[thread]).sort((a, b) => totals[b] - totals[a]);
    this.bars = new Map([NONE, ...busy.slice(0, TRACKS_SHOWN)].map(
        thread => [thread, new Float64Array(TRACK_BARS)]));
    const all = /** @type {Float64Array} */ (this.bars.get(NONE));
    profile.forEachSample(weighing, (i, thread, weight) => {
      const bar = Math.floor(profile.slice[i] * TRACK_BARS / profile.about.slices),
            own = this.bars.get(thread);
      all[bar] += weight;
      if (own) own[bar] += weight;
    });
    byId('timeline').replaceChildren();
    this.tracks = [...this.bars.keys()].map(thread => this.addTrack(thread, busy.length));
  }

  /** @param {number} thread @param {number} count */
  addTrack(thread, count) {
    const row = addElement(byId('timeline'), 'div', '', 'track');
    const label = addElement(
        row, 'button',
        thread === NONE ? `all threads (${count})` : this.profile.about.threads[thread].join(' '));
    const canvas = addElement(row, 'canvas'), slices = this.profile.about.slices;
    const sliceAt = (/** @type {PointerEvent} */ event) => {
      const {left, width} = canvas.getBoundingClientRect();
      return Math.max(0, Math.min(slices - 1, Math.floor((event.clientX - left) / width * slices)));
    };

    label.onclick = () => {
      this.thread = this.thread === thread ? NONE : thread;
      this.changed();
    };
    canvas.onpointerdown = down => {
      const start = sliceAt(down);
      window.onpointermove = event => {
        this.range = [start, sliceAt(event)].sort((a, b) => a - b);
        this.draw();
      };
      window.onpointerup = event => {
        window.onpointermove = window.onpointerup = null;
        this.range = sliceAt(event) === start ? [0, slices - 1] :
                                                [start, sliceAt(event)].sort((a, b) => a - b);
        this.changed();
      };
    };
    return {thread, row, canvas};
  }

  draw() {
    const {slices, duration} = this.profile.about, [first, last] = this.range;
    const time = (/** @type {number} */ slice) => formatAmount(duration * slice / slices, true);

    for (const {thread, row, canvas} of this.tracks) {
      const bars = /** @type {Float64Array} */ (this.bars.get(thread)),
            tallest = Math.max(...bars) || 1;
      const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
      const width = canvas.width = 4 * TRACK_BARS;

      canvas.height = TRACK_HEIGHT;
      pen.fillStyle = '#4c8bf5';
      bars.forEach(
          (weight, bar) =>
              pen.fillRect(4 * bar, TRACK_HEIGHT, 4, -Math.ceil(TRACK_HEIGHT * weight / tallest)));
      pen.fillStyle = '#888c';
      pen.fillRect(0, 0, width * first / slices, TRACK_HEIGHT);
      pen.fillRect(width * (last + 1) / slices, 0, width, TRACK_HEIGHT);
      row.classList.toggle('other', this.thread !== NONE && thread !== this.thread);
    }
    byId('axis').replaceChildren();
    for (const text
             of ['0', last - first + 1 < slices ? `${time(first)} to ${time(last + 1)}` : '',
                 time(slices)])
      addElement(byId('axis'), 'span', text);
  }
}
