// The flame graph. A box's children are worked out only if it is wide enough to be drawn.

const BOX_HEIGHT = 18;
const HUES = [18, 200, 105, 44, 0, 260];
const UNNAMED_KIND = 4;

/** @typedef {{site: number, weight: number, children: () => Box[]}} Box */

/** @param {Weights} weights @param {number} node @returns {Box} */
function callerFirstBox(weights, node) {
  const {site, firstChild, nextSibling} = weights.profile;
  const children = () => {
    const boxes = [];
    for (let child = firstChild[node]; child; child = nextSibling[child])
      if (weights.total[child]) boxes.push(callerFirstBox(weights, child));
    return boxes;
  };
  return {site: site[node], weight: weights.total[node], children};
}

/**
 * @param {Profile} profile @param {number} site
 * @param {number[]} paths pairs of the next node outwards and a weight
 * @returns {Box}
 */
function calleeFirstBox(profile, site, paths) {
  let weight = 0;
  const children = () => {
    /** @type {Map<number, number[]>} */
    const groups = new Map();
    for (let i = 0; i < paths.length; i += 2) {
      const node = paths[i], next = profile.site[node];
      if (node === ROOT) continue;
      let group = groups.get(next);
      if (!group) groups.set(next, group = []);
      group.push(profile.parent[node], paths[i + 1]);
    }
    return Array.from(groups, ([next, group]) => calleeFirstBox(profile, next, group));
  };
  for (let i = 1; i < paths.length; i += 2) weight += paths[i];
  return {site, weight, children};
}

/** @param {Weights} weights @param {boolean} inverted */
function rootBox(weights, inverted) {
  /** @type {number[]} */
  const paths = [];

  if (!inverted) return callerFirstBox(weights, ROOT);
  weights.self.forEach((weight, node) => weight && paths.push(node, weight));
  return calleeFirstBox(weights.profile, NONE, paths);
}

class Flame {
  /** @param {Weights} weights @param {boolean} inverted @param {(site: number) => void} select */
  constructor(weights, inverted, select) {
    this.weights = weights;
    this.select = select;
    /** From the root to the box that fills the width. */
    this.zoom = [rootBox(weights, inverted)];
    /** @type {boolean[]} */
    this.marked = [];
  }

  /** @param {Node} into @param {Box[]} path @param {number} left @param {number} width */
  addBox(into, path, left, width) {
    const box = path[path.length - 1], profile = this.weights.profile;
    const [name, object, kind] =
        box.site === NONE ? ['all', '', COMMAND_KIND] : profile.about.sites[box.site];
    const element = addElement(into, 'div', width > 1.5 ? name : '', 'box');
    const amount = formatAmount(box.weight, this.weights.weighing.isTime);

    element.classList.toggle('match', Boolean(this.marked[box.site]));
    element.classList.toggle('above', path.length < this.zoom.length);
    element.style.cssText =
        `left:${left}%;width:${width}%;top:${(path.length - 1) * BOX_HEIGHT}px;` +
        `--hue:${HUES[kind] + (box.site + 1) * 7 % 18};--tint:${kind === UNNAMED_KIND ? 0 : 75}%`;
    element.title =
        `${name}${object && ` (${object})`}: ${amount}, ${this.weights.percent(box.weight)}`;
    element.onmouseenter = () => byId('tip').textContent = element.title;
    element.onclick = () => {
      this.zoom = path;
      this.draw();
      if (box.site !== NONE) this.select(box.site);
    };
  }

  draw() {
    const holder = byId('flame'), boxes = document.createDocumentFragment();
    const scale = 100 / (this.zoom[this.zoom.length - 1].weight || 1);
    const narrowest = 150 / (holder.clientWidth || 1000);
    const waiting = [{path: this.zoom, left: 0}];
    let depth = 0;

    for (let length = 1; length < this.zoom.length; length++)
      this.addBox(boxes, this.zoom.slice(0, length), 0, 100);
    for (let next; (next = waiting.pop());) {
      const box = next.path[next.path.length - 1];
      let left = next.left;
      this.addBox(boxes, next.path, left, box.weight * scale);
      depth = Math.max(depth, next.path.length);
      for (const child of box.children()
               .filter(each => each.weight * scale >= narrowest)
               .sort((a, b) => b.weight - a.weight)) {
        waiting.push({path: [...next.path, child], left});
        left += child.weight * scale;
      }
    }
    holder.style.height = `${depth * BOX_HEIGHT}px`;
    holder.replaceChildren(boxes);
  }
}
