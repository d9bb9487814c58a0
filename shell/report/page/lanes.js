// Draws the lanes that are scrolled into view, and the time axis above them.
'use strict';

/** A narrower segment is not drawn itself, but counts towards its pixels' shares. */
const NARROWEST_BOX = 2;
const RUNNING_SHADES = ['running', 'running-2', 'running-3'];
const LABEL_PAINTS = ['on-running', 'on-runnable', 'card'];

/** @param {Segment} segment @param {Lane} lane */
function isDimmed(segment, lane) {
  return lane.cpu !== undefined && view.matches !== null &&
    !(segment.thread && view.matches.has(segment.thread));
}

/** @param {Segment} segment */
function labelOf(segment) {
  return segment.thread ? segment.thread.name : segment.reason || segment.call || '';
}

/**
 * @param {Brush} brush
 * @param {Segment} segment
 * @param {Lane} lane
 * @param {number} top
 * @param {number} height
 */
function paintRow(brush, segment, lane, top, height) {
  const extent = extentOf(segment);
  const left = Math.round(extent.left);
  const width = Math.round(extent.right) - left - (segment.thread && extent.width > 5 ? 1 : 0);
  const share = shareOf(segment.state || 'unknown');
  const isLost = segment.status === 'lost';
  const isFaded = isLost || isDimmed(segment, lane);
  brush.context.globalAlpha = isFaded ? 0.3 : 1;
  if (share === RESTING) {
    brush.box('resting', left, top + height / 2 - 1, width, 2);
  } else if (share !== UNKNOWN) {
    const shade = segment.thread && RUNNING_SHADES[segment.thread.id % RUNNING_SHADES.length];
    brush.box(shade || SHARES[share], left, top, width, height);
  }
  brush.context.globalAlpha = 1;
  if (isLost || share === UNKNOWN) {
    brush.box('unknown', left, top, width, height);
  }
  if (width > 36 && height > 10 && share <= BLOCKED) {
    brush.text(isFaded ? 'ink' : LABEL_PAINTS[share], labelOf(segment), left + 4,
      top + height / 2 + 0.5, width - 8);
  }
}

/**
 * Stacks a pixel's shares. Any work at all shows, and so does any doubt.
 * @param {Brush} brush
 * @param {Float32Array} shares
 * @param {number} x
 * @param {number} top
 * @param {number} height
 */
function paintColumn(brush, shares, x, top, height) {
  brush.context.clearRect(x, top, 1, height);
  if (shares[RESTING] > 0) {
    brush.box('resting', x, top + height / 2 - 1, 1, 2);
  }
  let bottom = top + height;
  for (const share of [RUNNING, RUNNABLE, BLOCKED, UNKNOWN]) {
    if (shares[share] > 0) {
      const size = clamp(shares[share] * height, 1.5, height);
      bottom = Math.max(top, bottom - size);
      brush.box(SHARES[share], x, bottom, 1, size);
    }
  }
}

/** @param {Brush} brush @param {Lane} lane @param {number} top @param {number} height */
function paintLane(brush, lane, top, height) {
  const columns = emptyColumns();
  const isMixed = new Uint8Array(view.width);
  const isLit = new Uint8Array(view.width);
  for (const segment of segmentsIn(lane, view)) {
    const {left, right, width} = extentOf(segment);
    const pixels = [Math.floor(left) - view.left, Math.ceil(right) - view.left];
    addToColumns(columns, segment);
    if (segment.rows === 1 && width >= NARROWEST_BOX) {
      paintRow(brush, segment, lane, top, height);
    } else {
      isMixed.fill(1, ...pixels);
    }
    if (!isDimmed(segment, lane)) {
      isLit.fill(1, ...pixels);
    }
  }
  for (let x = 0; x < view.width; x++) {
    if (isMixed[x]) {
      brush.context.globalAlpha = isLit[x] ? 1 : 0.3;
      const shares = columns.subarray(x * SHARES.length, (x + 1) * SHARES.length);
      paintColumn(brush, shares, view.left + x, top, height);
    }
  }
  brush.context.globalAlpha = 1;
  hatch(brush, [...lane.losses, ...unobserved(lane)], top, height);
}

/**
 * Where a CPU has no slice, it was not seen.
 * @param {Lane} lane
 */
function unobserved(lane) {
  const segments = lane.cpu === undefined ? [view] : segmentsIn(lane, view);
  return [...segments, {ts: view.end}]
    .map(({ts}, i) => ({ts: i > 0 ? segments[i - 1].end : view.ts, end: ts}))
    .filter((gap) => gap.end > gap.ts && extentOf(gap).width >= 0.5);
}

/** @param {Brush} brush @param {Track} track @param {number} top */
function paintName(brush, {lane, height}, top) {
  const middle = top + height / 2 + 0.5;
  const hasTid = lane.thread && lane.thread.name && view.left > 150;
  if ([view.subject, view.target && view.target.track].some((pick) => pick && pick.lane === lane)) {
    brush.box('wash', 0, top, view.left - 2, height);
  }
  brush.text('ink', lane.name, 18, middle, view.left - (hasTid ? 72 : 24));
  if (lane.thread && hasTid) {
    brush.text('faint', String(lane.thread.tid), view.left - 8, middle, Infinity, 'right');
  }
}

/** @param {Brush} brush */
function paintAxis(brush) {
  brush.box('card', 0, 0, brush.width, AXIS_HEIGHT);
  const length = view.end - view.ts;
  const room = 40 + brush.context.measureText(formatTime(view.end, Math.max(1, length / 20))).width;
  const step = roundStep(length * room / view.width);
  const first = Math.ceil(view.ts / step);
  for (let i = 0; i <= length / step && (first + i) * step <= view.end; i++) {
    const ts = (first + i) * step;
    const x = Math.round(xOf(ts));
    const label = formatTime(ts, step);
    brush.box('mark', x, 8, 1, brush.height);
    if (x + 5 + brush.context.measureText(label).width < brush.width) {
      brush.text('faint', label, x + 5, 14);
    }
  }
  hatch(brush, trace.losses, AXIS_HEIGHT - 5, 5);
  brush.box('rule', 0, AXIS_HEIGHT, brush.width, 1);
}

/** @param {Brush} brush @param {Interval} subject */
function paintSubject(brush, subject) {
  const {left, width} = extentOf(subject);
  brush.box('mark', left, 0, width, brush.height);
  for (const ts of [subject.ts, subject.end].filter((edge) => edge >= view.ts && edge <= view.end)) {
    brush.box('ink', Math.round(xOf(ts)), 0, 1, brush.height);
  }
}

/**
 * Outlines the target, and joins it to its waker.
 * @param {Brush} brush
 * @param {Target} target
 * @param {number} scroll
 */
function paintTarget({context, paints}, {track, segment}, scroll) {
  const {left, width} = extentOf(segment);
  context.strokeStyle = context.fillStyle = paints.ink;
  context.lineWidth = 1.5;
  context.strokeRect(left, track.top - scroll + 1, Math.max(width, 1), track.height - 2);
  const waker = trackOf(segment.waker);
  if (waker && segment.ts >= view.ts) {
    const y = waker.top - scroll + waker.height / 2;
    context.fillRect(left - 0.75, y, 1.5, track.top - scroll + track.height / 2 - y);
    context.beginPath();
    context.arc(left, y, 3.5, 0, 2 * Math.PI);
    context.fill();
  }
}

/** @param {number} width @param {number} height @param {number} scroll */
function paintLanes(width, height, scroll) {
  const brush = brushFor('lanes', width, height);
  for (const track of view.tracks) {
    const top = track.top - scroll;
    if (top + track.height > AXIS_HEIGHT && top < height) {
      const margin = track.height < 20 ? 1 : 2;
      paintName(brush, track, top);
      paintLane(brush, track.lane, top + margin, track.height - 2 * margin);
    }
  }
  if (view.subject) {
    paintSubject(brush, view.subject);
  }
  if (view.target) {
    paintTarget(brush, view.target, scroll);
  }
  paintAxis(brush);
}
