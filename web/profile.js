// One recording, and the part of it that the user has selected.
import {formatAmount, formatPercent} from './dom.js';
import {NONE, readNumbers, readStretches, ROOT} from './layout.js';
import {Tree} from './tree.js';

/** @typedef {import('./state.js').State} State */

export class Profile {
  /** @param {import('./layout.js').Description} about @param {string} base64 */
  constructor(about, base64) {
    this.about = about;
    this.sites = about.sites;
    this.numbers = readNumbers(about, base64);
    this.slices = Math.floor(about.duration / about.slice) + 1;
    this.stretches = about.wall ? readStretches(about.wall) : [];
    /** @type {Map<string, number>} From a thread's name to the site of those like it. */
    this.groups = new Map();
    this.groupLikeNames();
    this.threadGroups = about.threads.map(({name}) => this.groups.get(name) ?? NONE);
    /** @type {?View} */
    this.lastView = null;
  }

  /** Names that differ only in their numbers get a site in common. */
  groupLikeNames() {
    const {parent, site} = this.numbers;
    /** @type {Map<string, number[]>} */
    const byPattern = new Map();

    for (let node = 1; node < parent.length; node++) {
      if (parent[node] !== ROOT) continue;
      const pattern = this.sites[site[node]].name.replace(/\d+/g, '*');
      if (!byPattern.has(pattern)) byPattern.set(pattern, []);
      byPattern.get(pattern)?.push(site[node]);
    }
    for (const [name, members] of byPattern) {
      const group =
          members.length > 1 ? this.sites.push({name, object: '', kind: 'label'}) - 1 : members[0];
      for (const member of members) this.groups.set(this.sites[member].name, group);
    }
  }

  /** @param {number} thread */
  threadName(thread) {
    return `${this.about.threads[thread].name} ${this.about.threads[thread].tid}`;
  }

  /** @param {State} state */
  weighing(state) {
    return this.about.weighings[state.event] ?? this.about.weighings[this.about.chosen];
  }

  /** @param {State} state @returns {[number, number]} the first slice and the last */
  range({from, to}) {
    return [Math.max(from, 0), to < 0 ? this.slices - 1 : Math.min(to, this.slices - 1)];
  }

  /**
   * Whether a stack ends in a state other than running.
   * @param {number} node
   */
  isWaiting(node) {
    const {kind, name} = this.sites[this.numbers.site[node]] ?? {};

    return kind === 'label' && this.numbers.parent[node] !== ROOT && name !== '[running]';
  }

  /**
   * @param {import('./layout.js').Weighing} weighing
   * @param {(sample: number, thread: number, weight: number) => void} visit
   */
  forEachSample({factors}, visit) {
    const sources = this.about.sources, {source, period} = this.numbers;

    for (let i = 0; i < source.length; i++) {
      const own = 2 * source[i], event = 2 * sources[own];
      const weight = factors[event] + factors[event + 1] * period[i];
      if (weight) visit(i, sources[own + 1], weight);
    }
  }

  /** @param {import('./layout.js').Weighing} weighing */
  threadTotals({factors}) {
    const {sources, threads} = this.about, {sourceSamples, sourcePeriods} = this.numbers;
    const totals = new Float64Array(threads.length);

    sourceSamples.forEach((samples, i) => {
      const event = 2 * sources[2 * i];
      totals[sources[2 * i + 1]] +=
          factors[event] * samples + factors[event + 1] * sourcePeriods[i];
    });
    return totals;
  }

  /** @param {State} state */
  view(state) {
    const {event, thread, group, from, to, time, merge, focus, hide, fold} = state;
    const key = JSON.stringify([event, thread, group, from, to, time, merge, focus, hide, fold]);

    if (this.lastView?.key !== key) this.lastView = new View(this, state, key);
    return this.lastView;
  }
}

/** The selected samples, as a tree and by function. Shares are of all of them, focus or not. */
export class View {
  /** @param {Profile} profile @param {State} state @param {string} key */
  constructor(profile, state, key) {
    this.key = key;
    this.profile = profile;
    this.sites = profile.sites;
    this.weighing = profile.weighing(state);
    this.samples = this.whole = 0;
    this.placeWeights = new Float64Array(profile.about.placeCount);
    this.tree = this.reshape(state, this.weigh(state));
    this.flameTree = state.fold ? this.tree.folded() : this.tree;
    this.self = new Float64Array(this.sites.length);
    this.inlinedSelf = new Float64Array(this.sites.length);
    this.total = this.tree.totalsBy(this.sites.length, node => this.tree.site[node]);
    for (let node = 1; node < this.tree.count; node++)
      if (this.tree.self[node]) {
        this.self[this.tree.site[this.holder(node)]] += this.tree.self[node];
        this.inlinedSelf[this.tree.site[node]] += this.tree.self[node];
      }
    this.functions = [...this.sites.keys()].filter(
        site => this.total[site] && (this.sites[site].kind !== 'label' || this.self[site]));
    this.functions.sort((a, b) => this.self[b] - this.self[a] || this.total[b] - this.total[a]);
  }

  /**
   * By the recording's node.
   * @param {State} state
   */
  weigh(state) {
    const profile = this.profile, {parent, site, stack, slice, place} = profile.numbers;
    const self = new Float64Array(parent.length), [first, last] = profile.range(state);
    const isShown = profile.threadGroups.map(
        (group, thread) =>
            state.thread === NONE ? [NONE, group].includes(state.group) : thread === state.thread);
    const inFocus = new Uint8Array(parent.length).fill(this.sites[state.focus] ? 0 : 1);

    for (let node = 1; node < parent.length; node++)
      inFocus[node] |= inFocus[parent[node]] | Number(site[node] === state.focus);
    profile.forEachSample(this.weighing, (i, thread, weight) => {
      if (!isShown[thread] || slice[i] < first || slice[i] > last ||
          (state.time && profile.isWaiting(stack[i]) !== (state.time === 'waiting')))
        return;
      self[stack[i]] += weight;
      this.placeWeights[place[i]] += weight * inFocus[stack[i]];
      this.whole += weight;
      this.samples++;
    });
    return self;
  }

  /**
   * Merges threads, hides objects and focuses.
   * @param {State} state @param {Float64Array} self
   */
  reshape(state, self) {
    const {parent, site} = this.profile.numbers, hidden = new Set(state.hide.split('\n'));
    const isHidden = this.sites.map(({object}) => object !== '' && hidden.has(object));
    const tree = new Tree(parent.length), to = new Int32Array(parent.length);
    const isUsed = new Uint8Array(parent.length);

    for (let node = parent.length - 1; node > ROOT; node--)
      if (self[node] || isUsed[node]) isUsed[node] = isUsed[parent[node]] = 1;
    to[ROOT] = this.sites[state.focus] ? NONE : ROOT;
    for (let node = 1; node < parent.length; node++) {
      if (!isUsed[node]) continue;
      const above = to[parent[node]];
      let own = site[node];
      if (parent[node] === ROOT && state.merge)
        own = this.profile.groups.get(this.sites[own].name) ?? own;
      if (above === NONE)
        to[node] = own === state.focus ? tree.child(ROOT, own) : NONE;
      else
        to[node] = isHidden[own] ? above : tree.child(above, own);
      if (to[node] !== NONE) tree.self[to[node]] += self[node];
    }
    return tree.sumUp();
  }

  /**
   * As in a report, inlined code is part of the function that holds it. Every wait ends in the
   * scheduler, so it goes to the program's own function, if it has one.
   * @param {number} leaf
   */
  holder(leaf) {
    const {parent, site} = this.tree;
    let node = leaf;

    if (this.weighing.hasWaits &&
        (!this.profile.about.wall || this.sites[site[leaf]].kind === 'label')) {
      while (node !== ROOT && !this.sites[site[node]].isOwn) node = parent[node];
      return node || leaf;
    }
    while (this.sites[site[node]].kind === 'inlined' && parent[node] !== ROOT) node = parent[node];
    return node;
  }

  /**
   * Every caller and callee, each counted once in a stack.
   * @param {number} chosen
   */
  neighbours(chosen) {
    const {parent, site} = this.tree, count = this.sites.length;

    return {
      callers: this.tree.totalsBy(count, node => site[node] === chosen ? site[parent[node]] : NONE),
      callees: this.tree.totalsBy(count, node => site[parent[node]] === chosen ? site[node] : NONE),
    };
  }

  /**
   * The weight of the stacks that hold a marked site.
   * @param {boolean[]} marked
   */
  matching(marked) {
    return this.tree.totalsBy(1, node => marked[this.tree.site[node]] ? 0 : NONE)[0];
  }

  /** @param {number} weight */
  percent(weight) {
    return formatPercent(weight, this.whole);
  }

  /** @param {number} weight */
  amount(weight) {
    return formatAmount(weight, this.weighing.isTime);
  }
}

/** @param {import('./layout.js').Site} site */
export function siteLabel({name, kind}) {
  return kind === 'inlined' ? `${name} (inlined)` : name;
}

/** @param {string} search @returns {(...texts: (string|undefined)[]) => boolean} */
export function matcher(search) {
  const wanted = search.trim().toLowerCase();

  return (...texts) => texts.some(text => text?.toLowerCase().includes(wanted));
}
