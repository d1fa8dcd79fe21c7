// The table of functions, and the callers and callees of one of them.

const ROWS_SHOWN = 200;
const NEIGHBOURS_SHOWN = 15;

class FunctionTable {
  /** @param {Weights} weights */
  constructor(weights) {
    this.weights = weights;
    this.order = 'Self';
    this.reversed = false;
    this.selected = NONE;
    /** @type {?boolean[]} */
    this.marked = null;
  }

  /** @param {HTMLElement} table @param {number} site @param {number[]} shares */
  addRow(table, site, shares) {
    const row = addElement(table, 'tr', '', site === this.selected ? 'selected' : '');
    const [name, object] = this.weights.profile.about.sites[site];

    for (const share of shares) addElement(row, 'td', this.weights.percent(share), 'number');
    addElement(row, 'td', name).title = name;
    addElement(row, 'td', object);
    row.dataset.site = String(site);
    row.onclick = () => this.select(site);
  }

  /** @param {number} site */
  select(site) {
    this.selected = site;
    this.draw();
  }

  sortedSites() {
    const {siteSelf, siteTotal, profile} = this.weights, sites = profile.about.sites;
    /** @type {Record<string, (a: number, b: number) => number>} */
    const orders = {
      Self: (a, b) => siteSelf[b] - siteSelf[a] || siteTotal[b] - siteTotal[a],
      Total: (a, b) => siteTotal[b] - siteTotal[a],
      Function: (a, b) => sites[a][0] < sites[b][0] ? -1 : 1,
      Object: (a, b) => sites[a][1] < sites[b][1] ? -1 : 1,
    };
    const shown = [...sites.keys()].filter(
        site => siteTotal[site] && sites[site][2] !== COMMAND_KIND &&
            (!this.marked || this.marked[site]));

    shown.sort(orders[this.order]);
    return this.reversed ? shown.reverse() : shown;
  }

  draw() {
    const table = byId('functions'), sites = this.sortedSites();

    table.replaceChildren();
    const head = addElement(table, 'tr');
    ['Self', 'Total', 'Function', 'Object'].forEach((name, index) => {
      const cell = addElement(head, 'th', name, index < 2 ? 'number' : '');
      if (name === this.order)
        cell.setAttribute('aria-sort', (index < 2) === this.reversed ? 'ascending' : 'descending');
      cell.onclick = () => {
        this.reversed = name === this.order && !this.reversed;
        this.order = name;
        this.draw();
      };
    });
    for (const site of sites.slice(0, ROWS_SHOWN))
      this.addRow(table, site, [this.weights.siteSelf[site], this.weights.siteTotal[site]]);
    if (sites.length > ROWS_SHOWN)
      addElement(
          addElement(table, 'tr'), 'td', `${sites.length - ROWS_SHOWN} more; search to find them`)
          .colSpan = 4;
    this.drawNeighbours(this.selected === NONE && sites.length ? sites[0] : this.selected);
  }

  /** @param {number} chosen */
  drawNeighbours(chosen) {
    const holder = byId('neighbours'), {profile, total} = this.weights;
    const {parent, site, outermost} = profile;
    const callers = new Float64Array(profile.about.sites.length), callees = callers.slice();

    holder.replaceChildren();
    if (chosen === NONE) return;
    for (let node = 1; node < parent.length; node++) {
      if (site[node] === chosen && outermost[node] && parent[node] !== ROOT)
        callers[site[parent[node]]] += total[node];
      if (site[parent[node]] === chosen && outermost[parent[node]])
        callees[site[node]] += total[node];
    }
    for (const [title, shares] of Object.entries({Callers: callers, Callees: callees})) {
      const sites =
          [...shares.keys()].filter(each => shares[each]).sort((a, b) => shares[b] - shares[a]);
      addElement(
          holder, 'h3', `${title} of ${profile.name(chosen)}${sites.length ? '' : ': none'}`);
      const table = addElement(holder, 'table');
      table.id = title.toLowerCase();
      for (const each of sites.slice(0, NEIGHBOURS_SHOWN)) this.addRow(table, each, [shares[each]]);
      if (sites.length > NEIGHBOURS_SHOWN)
        addElement(addElement(table, 'tr'), 'td', `${sites.length - NEIGHBOURS_SHOWN} more`)
            .colSpan = 3;
    }
  }
}
