// The profile inside the page, as src/export/html.c wrote it.

/**
 * @typedef {object} Weighing
 * @property {string} name
 * @property {string} measure
 * @property {?string} coreType
 * @property {number} whole the index of the weighing that this is a part of, or its own
 * @property {boolean} isTime
 * @property {number[]} factors for each event, the weight of a sample and of a unit of its period
 */

/**
 * @typedef {object} Description
 * @property {string} title
 * @property {boolean} inverted
 * @property {number} nodeCount
 * @property {number} sampleCount
 * @property {number} slices
 * @property {number} duration in nanoseconds
 * @property {number} chosen
 * @property {Weighing[]} weighings
 * @property {[string, string, number][]} sites name, object and kind
 * @property {[string, number][]} threads name and id
 * @property {number[]} sources the event and the thread of each
 * @property {string[]} notes
 */

const ROOT = 0;
const NONE = -1;
const INLINED_KIND = 3;
const COMMAND_KIND = 5;

/** Stacks as a prefix tree in which a parent comes before its children, and the samples. */
class Profile {
  /** @param {Description} about @param {string} base64 */
  constructor(about, base64) {
    const bytes = atob(base64);
    let place = 0;
    const next = () => {
      for (let value = 0, scale = 1;; scale *= 128) {
        const byte = bytes.charCodeAt(place++);
        value += (byte & 127) * scale;
        if (!(byte & 128)) return value;
      }
    };
    const nodes = about.nodeCount, samples = about.sampleCount;
    const lastPeriod = new Float64Array(about.sources.length / 2);

    for (const site of about.sites) site[0] += site[2] === INLINED_KIND ? ' (inlined)' : '';
    this.about = about;
    this.parent = new Int32Array(nodes);
    this.site = new Int32Array(nodes).fill(NONE);
    this.firstChild = new Int32Array(nodes);
    this.nextSibling = new Int32Array(nodes);
    for (let node = 1; node < nodes; node++) {
      const parent = this.parent[node] = node - next();
      this.site[node] = next();
      this.nextSibling[node] = this.firstChild[parent];
      this.firstChild[parent] = node;
    }
    this.source = new Int32Array(samples);
    this.stack = new Int32Array(samples);
    this.slice = new Uint16Array(samples);
    this.period = new Float64Array(samples);
    for (let i = 0; i < samples; i++) {
      const source = this.source[i] = next();
      this.stack[i] = next();
      this.slice[i] = next();
      const period = next();
      this.period[i] = lastPeriod[source] = period ? period - 1 : lastPeriod[source];
    }
    this.outermost = this.findOutermost();
  }

  /** Marks the nodes with no ancestor of the same site, so that recursion counts once. */
  findOutermost() {
    const {parent, site, firstChild, nextSibling} = this;
    const marks = new Uint8Array(parent.length), open = new Int32Array(this.about.sites.length);

    for (let node = firstChild[ROOT]; node !== ROOT;) {
      marks[node] = open[site[node]]++ ? 0 : 1;
      if (firstChild[node]) {
        node = firstChild[node];
        continue;
      }
      for (open[site[node]]--; node !== ROOT && !nextSibling[node]; open[site[node]]--)
        node = parent[node];
      node = nextSibling[node];
    }
    return marks;
  }

  /**
   * @param {Weighing} weighing
   * @param {(sample: number, thread: number, weight: number) => void} visit
   */
  forEachSample(weighing, visit) {
    const sources = this.about.sources, factors = weighing.factors;

    for (let i = 0; i < this.source.length; i++) {
      const source = 2 * this.source[i], event = 2 * sources[source];
      const weight = factors[event] + factors[event + 1] * this.period[i];
      if (weight) visit(i, sources[source + 1], weight);
    }
  }

  /** @param {number} site */
  name(site) {
    return site === NONE ? 'all' : this.about.sites[site][0];
  }
}

/** The weights of the samples that the user has selected. */
class Weights {
  /**
   * @param {Profile} profile
   * @param {Weighing} weighing
   * @param {number} thread NONE for all
   * @param {number[]} range the first slice and the last
   */
  constructor(profile, weighing, thread, [first, last]) {
    const self = new Float64Array(profile.parent.length);
    let samples = 0;

    profile.forEachSample(weighing, (i, owner, weight) => {
      if ((thread !== NONE && owner !== thread) || profile.slice[i] < first ||
          profile.slice[i] > last)
        return;
      self[profile.stack[i]] += weight;
      samples++;
    });
    this.profile = profile;
    this.weighing = weighing;
    this.samples = samples;
    this.self = self;
    this.total = self.slice();
    this.siteSelf = new Float64Array(profile.about.sites.length);
    this.siteTotal = new Float64Array(profile.about.sites.length);
    for (let node = self.length - 1; node > ROOT; node--) {
      this.total[profile.parent[node]] += this.total[node];
      // As in a report, inlined code is part of the function that holds it.
      let holder = node;
      while (self[node] && profile.about.sites[profile.site[holder]][2] === INLINED_KIND &&
             profile.parent[holder] > ROOT)
        holder = profile.parent[holder];
      this.siteSelf[profile.site[holder]] += self[node];
      if (profile.outermost[node]) this.siteTotal[profile.site[node]] += this.total[node];
    }
  }

  /** @param {number} weight */
  percent(weight) {
    return `${(100 * weight / (this.total[ROOT] || 1)).toFixed(2)}%`;
  }

  /**
   * The weight of the stacks that hold a marked site.
   * @param {boolean[]} marked
   */
  matching(marked) {
    const {parent, site} = this.profile, inside = new Uint8Array(parent.length);
    let weight = 0;

    for (let node = 1; node < parent.length; node++) {
      inside[node] = inside[parent[node]] || Number(marked[site[node]]);
      if (inside[node]) weight += this.self[node];
    }
    return weight;
  }
}
