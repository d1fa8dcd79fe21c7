// Stacks as a prefix tree, and its reshaping.
import {NONE, ROOT} from './layout.js';

/** A parent comes before its children. */
export class Tree {
  /** @param {number} capacity */
  constructor(capacity) {
    this.count = 1;
    this.parent = new Int32Array(capacity);
    this.site = new Int32Array(capacity).fill(NONE);
    this.firstChild = new Int32Array(capacity);
    this.nextSibling = new Int32Array(capacity);
    this.self = new Float64Array(capacity);
    this.total = new Float64Array(capacity);
    this.slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * capacity)));
  }

  /**
   * Makes it if need be.
   * @param {number} parent @param {number} site
   */
  child(parent, site) {
    const mask = this.slots.length - 1;
    const hash = Math.imul(parent, 0x9e3779b1) ^ Math.imul(site, 0x85ebca6b);
    let slot = (hash ^ hash >>> 15) & mask;

    for (let node; (node = this.slots[slot]); slot = (slot + 1) & mask)
      if (this.parent[node] === parent && this.site[node] === site) return node;
    const node = this.slots[slot] = this.count++;
    this.parent[node] = parent;
    this.site[node] = site;
    this.nextSibling[node] = this.firstChild[parent];
    return this.firstChild[parent] = node;
  }

  sumUp() {
    this.total.set(this.self);
    for (let node = this.count - 1; node > ROOT; node--)
      this.total[this.parent[node]] += this.total[node];
    return this;
  }

  /**
   * Adds up the totals of nodes by a key, and under recursion only the outermost of each key.
   * @param {number} keys @param {(node: number) => number} keyOf NONE for a node to pass over
   */
  totalsBy(keys, keyOf) {
    const {parent, firstChild, nextSibling, total} = this;
    const sums = new Float64Array(keys), open = new Int32Array(keys);

    for (let node = firstChild[ROOT]; node !== ROOT;) {
      const key = keyOf(node);
      if (key !== NONE && !open[key]++) sums[key] += total[node];
      if (firstChild[node]) {
        node = firstChild[node];
        continue;
      }
      for (; node !== ROOT; node = parent[node]) {
        const left = keyOf(node);
        if (left !== NONE) open[left]--;
        if (nextSibling[node]) break;
      }
      node = nextSibling[node];
    }
    return sums;
  }

  /** A call of a function that is already on the stack goes to that frame. */
  folded() {
    const tree = new Tree(this.count), to = new Int32Array(this.count);

    tree.self[ROOT] = this.self[ROOT];
    for (let node = 1; node < this.count; node++) {
      const above = to[this.parent[node]];
      let same = above;
      while (same !== ROOT && tree.site[same] !== this.site[node]) same = tree.parent[same];
      to[node] = same || tree.child(above, this.site[node]);
      tree.self[to[node]] += this.self[node];
    }
    return tree.sumUp();
  }
}
