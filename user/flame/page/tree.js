// SPDX-License-Identifier: GPL-2.0
/* exported CallTree */
"use strict";

/**
 * The stacks merged into a tree. A node is a position in the arrays, in the order of a walk from
 * the root, which is node 0: its descendants are the nodes after it, up to end[node].
 */
class CallTree {
  constructor(data) {
    const FIRST_FRAME = 5;
    const size = data.stacks.reduce((sum, stack) => sum + stack.length - FIRST_FRAME, 1);

    this.frames = data.frames.map(([name, kind, layer]) => ({name, kind, layer}));
    this.frames.push({name: "all", kind: "key", layer: ""});
    for (const name of ["frame", "depth", "parent", "end"]) {
      this[name] = new Uint32Array(size);
    }
    for (const name of ["start", "total", "self", "count", "least", "greatest"]) {
      this[name] = new Float64Array(size);
    }
    this.frame[0] = this.frames.length - 1;

    const path = [0];
    let next = 1;
    let position = 0;
    for (const stack of data.stacks) {
      const [total, count, least, greatest, shared] = stack;
      path.length = shared + 1;
      for (let i = FIRST_FRAME; i < stack.length; i++, next++) {
        this.frame[next] = stack[i];
        this.depth[next] = path.length;
        this.parent[next] = path[path.length - 1];
        this.start[next] = position;
        path.push(next);
      }
      this.self[next - 1] = total;
      this.add(next - 1, total, count, least, greatest);
      position += total;
    }
    for (let node = size - 1; node >= 0; node--) {
      const parent = this.parent[node];
      this.end[node] = this.end[node] || node + 1;
      this.end[parent] = Math.max(this.end[parent], this.end[node]);
      if (node) {
        this.add(parent, this.total[node], this.count[node], this.least[node], this.greatest[node]);
      }
    }
  }

  add(node, total, count, least, greatest) {
    if (count) {
      this.least[node] = this.count[node] ? Math.min(this.least[node], least) : least;
      this.greatest[node] = Math.max(this.greatest[node], greatest);
    }
    this.count[node] += count;
    this.total[node] += total;
  }

  frameOf(node) {
    return this.frames[this.frame[node]];
  }

  /** The root's callers, the root, and the nodes above it that have at least this weight. */
  visible(root, least) {
    const nodes = [];
    for (let node = root; node; node = this.parent[node]) {
      nodes.push(this.parent[node]);
    }
    for (let node = root; node < this.end[root];) {
      if (this.total[node] < least) {
        node = this.end[node];
      } else {
        nodes.push(node++);
      }
    }
    return nodes;
  }

  /** The nodes from the root up whose frames match, without those above another match. */
  outermost(root, matches) {
    const nodes = [];
    for (let node = root; node < this.end[root];) {
      if (matches[this.frame[node]]) {
        nodes.push(node);
        node = this.end[node];
      } else {
        node++;
      }
    }
    return nodes;
  }

  /** Each frame's self and total weight from the root up. Recursion counts once. */
  shares(root) {
    const shares = this.frames.map((frame) => ({frame, self: 0, total: 0, countedUntil: 0}));
    for (let node = root; node < this.end[root]; node++) {
      const share = shares[this.frame[node]];
      if (node >= share.countedUntil) {
        share.total += this.total[node];
        share.countedUntil = this.end[node];
      }
      let owner = node;
      while (this.self[node] && owner > root && this.frameOf(owner).kind === "key") {
        owner = this.parent[owner];
      }
      shares[this.frame[owner]].self += this.self[node];
    }
    return shares;
  }
}
