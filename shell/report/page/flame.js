// The flame graphs: callers above their callees, each as wide as its total.
'use strict';

/**
 * @typedef {object} FlameGraph
 * @property {string} kind as `export --stacks` takes it
 * @property {string} title
 * @property {string} unit
 * @property {number} least narrower frames were merged
 * @property {number} deepest and so were deeper ones
 * @property {[string, number][]} names each with whether it is the kernel's
 * @property {number[][]} frames callers first: depth, name, total and own weight. Merged siblings
 *     have the name -1, and their number last.
 */

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {string} style
 * @property {number} depth
 * @property {number} start
 * @property {number} total
 * @property {number | null} own
 * @property {Frame | null} parent
 * @property {Frame[]} children
 */

const FRAME_HEIGHT = 19;

/** @type {Record<string, string>} */
const FLAME_MEANINGS = {
  samples: 'Samples of this event.',
  spans: 'Elapsed time in function calls and marked regions.',
  off_cpu: 'Time asleep, blocked or waiting for a CPU, by where each thread left it.',
  allocated: 'Bytes allocated, whether or not they were freed.',
  leaked: 'Bytes never freed, without those whose free may have been lost.',
  lock_waits: 'Time waiting for locks, condition variables and joins, where the stack is known.',
};

/** @type {{graphs: FlameGraph[], undrawn: number}} */
const flameData = JSON.parse(element('flame-data').textContent || '');

/** @param {FlameGraph} graph @returns {Frame[]} callers first */
function readFrames(graph) {
  /** @type {Frame[]} */
  const path = [];
  return graph.frames.map(([depth, number, total, last]) => {
    const parent = path[depth - 1] || null;
    const before = parent && parent.children[parent.children.length - 1];
    const [name, isKernel] = graph.names[number] || [`${formatCount(last)} merged`, 0];
    const shade = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 9973, 0) % 4;
    const colour = `${isKernel ? 'kernel' : 'user'} shade-${shade}`;
    const style = number < 0 ? 'merged' : depth < 2 ? 'heading' : colour;
    const start = before ? before.start + before.total : parent ? parent.start : 0;
    path[depth] = {name, style, depth, start, total, own: number < 0 ? null : last, parent, children: []};
    if (parent) {
      parent.children.push(path[depth]);
    }
    return path[depth];
  });
}

class FlameView {
  /** @param {FlameGraph} graph */
  constructor(graph) {
    this.graph = graph;
    this.frames = readFrames(graph);
    this.root = this.frames[0];
    this.zoomed = this.root;
    this.chosen = this.root;
    /** @type {Map<EventTarget | null, Frame>} */
    this.boxes = new Map();
  }

  /** @param {number} weight */
  amount(weight) {
    const {unit} = this.graph;
    return unit === 'ns' ? formatDuration(weight) : formatCount(weight) + (unit === 'bytes' ? ' bytes' : '');
  }

  /** @param {number} weight */
  figures(weight) {
    return `${this.amount(weight)} (${Number((100 * weight / this.root.total).toPrecision(3))}%)`;
  }

  /** @param {Frame} frame */
  describe(frame) {
    const own = frame.own === null ? 'too thin or too deep to show apart' : `own ${this.figures(frame.own)}`;
    element('flame-status').replaceChildren(make('span', `total ${this.figures(frame.total)} · ${own} · `),
      make('bdi', frame.name));
  }

  /** The frames that match. One inside another adds nothing to their total. */
  search() {
    const sought = /** @type {HTMLInputElement} */ (element('flame-search')).value.toLowerCase();
    const matches = new Set(this.frames.filter((frame) =>
      sought && frame.parent && frame.own !== null && frame.name.toLowerCase().includes(sought)));
    let total = 0;
    let covered = 0;
    for (const frame of matches) {
      if (frame.start >= covered) {
        total += frame.total;
        covered = frame.start + frame.total;
      }
    }
    const bound = this.hasMerged() ? 'at least ' : '';
    element('flame-found').textContent = sought && `Matches ${bound}${this.figures(total)}`;
    return matches;
  }

  hasMerged() {
    return this.frames.some(({own}) => own === null);
  }

  draw() {
    const matches = this.search();
    const {start, total} = this.zoomed;
    const pixel = total / element('flame').clientWidth;
    let deepest = 0;
    this.boxes.clear();
    for (const frame of this.frames) {
      const left = Math.max(frame.start, start);
      const width = Math.min(frame.start + frame.total, start + total) - left;
      if (width >= pixel / 2 || (width > 0 && frame === this.chosen)) {
        const box = make('div', width > 24 * pixel ? frame.name : '');
        box.className = frame.style;
        box.classList.toggle('outer', frame.depth < this.zoomed.depth);
        box.classList.toggle('match', matches.has(frame));
        box.classList.toggle('chosen', frame === this.chosen);
        box.style.cssText = `top:${frame.depth * FRAME_HEIGHT}px;left:${100 * (left - start) / total}%;` +
          `width:${100 * width / total}%`;
        this.boxes.set(box, frame);
        deepest = Math.max(deepest, frame.depth);
      }
    }
    element('flame').style.height = `${(deepest + 1) * FRAME_HEIGHT}px`;
    element('flame').replaceChildren(.../** @type {Iterable<Node>} */ (this.boxes.keys()));
    this.describe(this.chosen);
  }

  /** @param {Frame} frame */
  zoom(frame) {
    this.zoomed = this.chosen = frame;
    this.draw();
  }

  /**
   * Chooses a frame, and zooms out as far as it takes to see it.
   * @param {Frame | null | undefined} frame
   */
  choose(frame) {
    this.chosen = frame || this.chosen;
    const {start, total} = this.chosen;
    while (this.zoomed.parent &&
           (start >= this.zoomed.start + this.zoomed.total || start + total <= this.zoomed.start)) {
      this.zoomed = this.zoomed.parent;
    }
    this.draw();
    element('flame').querySelectorAll('.chosen').forEach((box) => box.scrollIntoView({block: 'nearest'}));
  }

  /** @param {string} key @returns {boolean} whether it means anything */
  press(key) {
    const {chosen} = this;
    const row = this.frames.filter(({depth}) => depth === chosen.depth);
    /** @type {Record<string, () => void>} */
    const moves = {
      'ArrowUp': () => this.choose(chosen.parent),
      'ArrowDown': () => this.choose([...chosen.children].sort((a, b) => b.total - a.total)[0]),
      'ArrowLeft': () => this.choose(row[row.indexOf(chosen) - 1]),
      'ArrowRight': () => this.choose(row[row.indexOf(chosen) + 1]),
      'Enter': () => this.zoom(chosen),
      'Escape': () => this.zoom(this.root),
      '0': () => this.zoom(this.root),
      '/': () => element('flame-search').focus(),
    };
    if (key in moves) {
      moves[key]();
    }
    return key in moves;
  }

  remark() {
    const {kind, least, deepest} = this.graph;
    const merged = ` Frames under ${this.amount(least)}, or over ${deepest} deep, are merged and hatched;` +
      ` export --to-format folded --stacks ${kind} has them all.`;
    const undrawn = ` Events with no graph here: ${flameData.undrawn}.`;
    return FLAME_MEANINGS[kind] + (this.hasMerged() ? merged : '') + (flameData.undrawn ? undrawn : '');
  }
}

function startFlames() {
  const views = flameData.graphs.map((graph) => new FlameView(graph));
  const tabs = flameData.graphs.map(({title}) => make('button', title));
  let shown = views[0];
  /** @param {number} index */
  const show = (index) => {
    shown = views[index];
    tabs.forEach((tab, i) => tab.setAttribute('aria-pressed', String(i === index)));
    element('flame-remark').textContent = shown.remark();
    shown.draw();
  };
  tabs.forEach((tab, i) => tab.addEventListener('click', () => show(i)));
  element('flame-tabs').replaceChildren(...tabs);

  const flame = element('flame');
  flame.addEventListener('click', ({target}) => shown.zoom(shown.boxes.get(target) || shown.zoomed));
  flame.addEventListener('mousemove', ({target}) => shown.describe(shown.boxes.get(target) || shown.chosen));
  flame.addEventListener('mouseleave', () => shown.describe(shown.chosen));
  flame.addEventListener('keydown', (event) => {
    if (!hasModifier(event) && shown.press(event.key)) {
      event.preventDefault();
    }
  });
  element('flame-search').addEventListener('input', () => shown.draw());
  element('flame-search').addEventListener('keydown', ({key}) => key === 'Enter' && flame.focus());
  window.addEventListener('resize', () => shown.draw());
  element('flames').hidden = false;
  show(0);
}

if (flameData.graphs.length > 0) {
  startFlames();
}
