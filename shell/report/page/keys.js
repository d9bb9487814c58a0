// The keyboard, which can do all that the pointer can.
'use strict';

/** @param {?Target} target */
function choose(target) {
  if (!target) {
    return;
  }
  const {track, segment} = target;
  if (segment.end <= view.ts || segment.ts >= view.end) {
    const half = (view.end - view.ts) / 2;
    const edge = segment.ts >= view.end ? segment.ts : segment.end;
    setRange(edge - half, edge + half);
  }
  view.target = target;
  reveal(track);
  const scroller = element('scroller');
  const corner = scroller.getBoundingClientRect();
  showDetails(corner.left + extentOf(segment).left,
    corner.top + track.top - scroller.scrollTop + track.height / 2);
}

/** @param {number} step */
function stepAcrossLanes(step) {
  const {target, subject} = view;
  const tracks = view.tracks.filter(({lane}) => lane.segments.length > 0);
  const index = target ? tracks.indexOf(target.track) + step
    : Math.max(0, tracks.findIndex(({lane}) => subject && lane === subject.lane));
  if (tracks[index]) {
    choose(targetNear(tracks[index], (view.ts + view.end) / 2));
  }
}

/** @param {number} step */
function stepAlongLane(step) {
  if (!view.target) {
    stepAcrossLanes(0);
    return;
  }
  const {track, segment} = view.target;
  const next = track.lane.segments[track.lane.segments.indexOf(segment) + step];
  choose(next ? {track, segment: next} : null);
}

/** @type {Record<string, () => void>} */
const MOVES = {
  '+': () => zoom(2),
  '=': () => zoom(2),
  '-': () => zoom(0.5),
  '0': () => setRange(trace.from, trace.to),
  'ArrowLeft': () => pan(-view.width / 8),
  'ArrowRight': () => pan(view.width / 8),
  'Escape': () => forgetSubject(),
  '/': () => element('search').focus(),
};

/** @type {Record<string, () => void>} */
const STEPS = {
  ArrowUp: () => stepAcrossLanes(-1),
  ArrowDown: () => stepAcrossLanes(1),
  p: () => stepAlongLane(-1),
  n: () => stepAlongLane(1),
};

function listenToKeys() {
  const scroller = element('scroller');
  scroller.addEventListener('keydown', (event) => {
    const action = MOVES[event.key] || STEPS[event.key];
    if (action && !hasModifier(event)) {
      event.preventDefault();
      view.target = MOVES[event.key] ? null : view.target;
      action();
      renderSoon();
    }
  });
  scroller.addEventListener('blur', () => {
    view.target = null;
    renderSoon();
  });
}
