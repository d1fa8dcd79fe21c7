// Ties the controls to the three views.

class Page {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.event = /** @type {HTMLSelectElement} */ (byId('event'));
    this.coreType = /** @type {HTMLSelectElement} */ (byId('core-type'));
    this.search = /** @type {HTMLInputElement} */ (byId('search'));
    this.invert = /** @type {HTMLInputElement} */ (byId('invert'));
    /** @type {?Timeline} */
    this.timeline = null;
    /** @type {?Flame} */
    this.flame = null;
    /** @type {?FunctionTable} */
    this.table = null;
  }

  get weighing() {
    return this.profile.about.weighings[Number(this.coreType.value)];
  }

  /** @param {number} chosen */
  choose(chosen) {
    const weighings = this.profile.about.weighings, whole = weighings[chosen].whole,
          before = this.timeline;

    this.event.replaceChildren();
    this.coreType.replaceChildren();
    weighings.forEach((each, index) => {
      if (!each.coreType)
        this.event.add(new Option(each.name, String(index), false, index === whole));
      if (each.whole === whole)
        this.coreType.add(
            new Option(each.coreType || 'all', String(index), false, index === chosen));
    });
    byId('core-type-label').hidden = this.coreType.length < 2;
    this.timeline = new Timeline(this.profile, this.weighing, () => this.weigh());
    if (before) Object.assign(this.timeline, {thread: before.thread, range: before.range});
    this.weigh();
  }

  weigh() {
    if (!this.timeline) return;
    const weights =
        new Weights(this.profile, this.weighing, this.timeline.thread, this.timeline.range);
    const table = this.table = Object.assign(this.table || new FunctionTable(weights), {weights});
    const amount = formatAmount(weights.total[ROOT], this.weighing.isTime);

    byId('summary').textContent =
        `${weights.samples} samples, ${amount} of ${this.weighing.measure}`;
    this.flame = new Flame(weights, this.invert.checked, site => table.select(site));
    this.timeline.draw();
    this.mark();
  }

  mark() {
    if (!this.flame || !this.table) return;
    const wanted = this.search.value.toLowerCase(), weights = this.flame.weights;
    const marked = wanted ?
        this.profile.about.sites.map(([name]) => name.toLowerCase().includes(wanted)) :
        null;

    byId('matched').textContent =
        marked ? `${weights.percent(weights.matching(marked))} match` : '';
    this.flame.marked = marked || [];
    this.table.marked = marked;
    this.flame.draw();
    this.table.draw();
  }

  reset() {
    this.search.value = '';
    this.timeline = this.table = null;
    this.choose(Number(this.coreType.value));
  }

  listen() {
    this.event.onchange = () => this.choose(Number(this.event.value));
    this.coreType.onchange = () => this.choose(Number(this.coreType.value));
    this.invert.onchange = () => this.weigh();
    this.search.oninput = () => this.mark();
    byId('reset').onclick = () => this.reset();
    window.onresize = () => this.flame && this.flame.draw();
    document.onkeydown = event => {
      if (event.key === 'Escape') this.reset();
      if (event.key !== '/' || event.target === this.search) return;
      event.preventDefault();
      this.search.focus();
    };
  }
}

function openPage() {
  /** @type {Description} */
  const about = JSON.parse(byId('description').textContent || '');
  const page = new Page(new Profile(about, byId('numbers').textContent || ''));
  const settings = document.documentElement.dataset;

  settings.theme = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  byId('theme').onclick = () => settings.theme = settings.theme === 'dark' ? 'light' : 'dark';
  document.title = byId('title').textContent = about.title;
  for (const note of about.notes) addElement(byId('notes'), 'li', note);
  page.invert.checked = about.inverted;
  page.listen();
  page.choose(about.chosen);
  settings.openedMs = performance.now().toFixed(0);
}
