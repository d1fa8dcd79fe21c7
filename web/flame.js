// The flame graph. A box's children are worked out only if it is wide enough to be drawn.
import {tintStyle} from './colours.js';
import {addElement, byId} from './dom.js';
import {NONE, ROOT} from './layout.js';
import {siteLabel} from './profile.js';

const BOX_HEIGHT = 18;

/**
 * @typedef {{site: number, weight: number, children: () => Box[]}} Box
 * @typedef {{box: Box, depth: number, left: number, above: ?Drawn, below: Drawn[],
 *     element?: HTMLElement}} Drawn
 * @typedef {import('./tree.js').Tree} Tree
 */

/** @param {Tree} tree @param {number} node @returns {Box} */
function callerFirstBox(tree, node) {
  const children = () => {
    const boxes = [];
    for (let child = tree.firstChild[node]; child; child = tree.nextSibling[child])
      boxes.push(callerFirstBox(tree, child));
    return boxes;
  };
  return {site: tree.site[node], weight: tree.total[node], children};
}

/**
 * @param {Tree} tree @param {number} site
 * @param {number[]} paths pairs of the next node outwards and a weight
 * @returns {Box}
 */
function calleeFirstBox(tree, site, paths) {
  let weight = 0;
  const children = () => {
    /** @type {Map<number, number[]>} */
    const groups = new Map();
    for (let i = 0; i < paths.length; i += 2) {
      const node = paths[i], next = tree.site[node];
      if (node === ROOT) continue;
      let group = groups.get(next);
      if (!group) groups.set(next, group = []);
      group.push(tree.parent[node], paths[i + 1]);
    }
    return Array.from(groups, ([next, group]) => calleeFirstBox(tree, next, group));
  };
  for (let i = 1; i < paths.length; i += 2) weight += paths[i];
  return {site, weight, children};
}

/** @param {Tree} tree @param {boolean} inverted */
function rootBox(tree, inverted) {
  /** @type {number[]} */
  const paths = [];

  if (!inverted) return callerFirstBox(tree, ROOT);
  tree.self.forEach((weight, node) => weight && paths.push(node, weight));
  return calleeFirstBox(tree, NONE, paths);
}

/**
 * @typedef {object} FlameChoices
 * @property {import('./profile.js').View} view
 * @property {boolean} inverted
 * @property {number[]} zoom the sites from the root to the box that fills the width
 * @property {number} chosen
 * @property {boolean[]} marked
 * @property {import('./colours.js').Colouring} colouring
 * @property {(zoom: number[]) => void} onZoom
 */

export class Flame {
  /** @param {HTMLElement} holder */
  constructor(holder) {
    this.holder = holder;
    /** @type {?Drawn} */
    this.cursor = null;
    this.shape = '';
    /** @type {FlameChoices['onZoom']} */
    this.onZoom = () => {};
    holder.onkeydown = event => this.press(event);
  }

  /** @param {Drawn} drawn */
  zoomTo(drawn) {
    const path = [];

    for (let at = drawn; at.above; at = at.above) path.unshift(at.box.site);
    this.onZoom(path);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const at = this.cursor;

    if (!at || event.altKey) return;
    const row = at.above?.below ?? [at], place = row.indexOf(at);
    /** @type {Record<string, ?Drawn>} */
    const moves = {
      ArrowUp: at.above,
      ArrowDown: at.below[0],
      ArrowLeft: row[place - 1],
      ArrowRight: row[place + 1],
    };
    if (event.key === 'Enter') this.zoomTo(at);
    if (!(event.key in moves)) return;
    event.preventDefault();
    this.point(moves[event.key] ?? at);
    this.cursor?.element?.scrollIntoView({block: 'nearest'});
    byId('tip').textContent = this.cursor?.element?.title ?? '';
  }

  /** @param {Drawn} drawn */
  point(drawn) {
    this.cursor?.element?.classList.remove('cursor');
    this.cursor = drawn;
    drawn.element?.classList.add('cursor');
  }

  /** @param {Node} into @param {Drawn} drawn @param {number} width @param {FlameChoices} choices */
  addBox(into, drawn, width, {view, colouring, marked, chosen}) {
    const {site: index, weight} = drawn.box;
    const site = view.sites[index] ?? {name: 'all', object: '', kind: 'label'};
    const element = drawn.element = addElement(into, 'div', width > 1.5 ? site.name : '', 'box');

    element.classList.toggle('match', Boolean(marked[index]));
    element.classList.toggle('chosen', index === chosen && index !== NONE);
    element.style.cssText = `left:${drawn.left}%;width:${width}%;` +
        `top:${drawn.depth * BOX_HEIGHT}px;${tintStyle(colouring.of(site, index))}`;
    element.title = `${view.percent(weight)}, ${view.amount(weight)}` +
        `${colouring.describe?.(index) ?? ''}: ${siteLabel(site)}${
                        site.object && ` in ${site.object}`}`;
    element.onmouseenter = () => byId('tip').textContent = element.title;
    element.onclick = () => this.zoomTo(drawn);
  }

  /** @param {FlameChoices} choices */
  draw(choices) {
    const boxes = document.createDocumentFragment(), holder = this.holder;
    const narrowest = 150 / (holder.clientWidth || 1000), scrolled = holder.scrollTop;
    /** @type {(box: Box, above: ?Drawn, left: number) => Drawn} */
    const place = (box, above, left) => {
      const drawn = {box, above, left, depth: above ? above.depth + 1 : 0, below: []};
      above?.below.push(drawn);
      return drawn;
    };
    let top = place(rootBox(choices.view.flameTree, choices.inverted), null, 0);
    /** @type {?Drawn} */
    let widestChosen = null;

    for (const site of choices.zoom) {
      const box = top.box.children().find(each => each.site === site);
      if (!box) break;
      this.addBox(boxes, top, 100, choices);
      top.element?.classList.add('above');
      top = place(box, top, 0);
    }
    const scale = 100 / (top.box.weight || 1), waiting = [top];
    for (let next; (next = waiting.pop());) {
      let left = next.left;
      this.addBox(boxes, next, next.box.weight * scale, choices);
      if (next.box.site === choices.chosen && next.box.weight > (widestChosen?.box.weight ?? 0))
        widestChosen = next;
      for (const child of next.box.children()
               .filter(each => each.weight * scale >= narrowest)
               .sort((a, b) => b.weight - a.weight)) {
        waiting.push(place(child, next, left));
        left += child.weight * scale;
      }
    }
    holder.replaceChildren(boxes);
    holder.scrollTop = scrolled;
    this.onZoom = choices.onZoom;
    this.point(top);

    const shape = [choices.view.key, choices.inverted, choices.zoom, choices.chosen].join();
    const y = (widestChosen ?? top).depth * BOX_HEIGHT;
    if (shape !== this.shape && (y < scrolled || y + BOX_HEIGHT > scrolled + holder.clientHeight))
      holder.scrollTop = y + 3 * BOX_HEIGHT - holder.clientHeight;
    this.shape = shape;
  }
}
