// The box that describes the target.
'use strict';

/** @type {Record<string, string>} */
const WORDS = {
  running: 'Running',
  runnable: 'Waiting for a CPU',
  sleeping: 'Asleep',
  blocked: 'Blocked',
  idle: 'Idle',
  stopped: 'Stopped',
  zombie: 'Exited',
  resting: 'Asleep or idle',
  unknown: 'Unknown',
  wakeup: 'it was woken',
  preempted: 'it was preempted',
  new: 'it was created',
  lost: 'lost events may have touched this',
  no_start: 'its start was not seen',
  no_end: 'its end was not seen',
};

/** @param {string} state */
function stateWords(state) {
  return state === 'running' && !trace.hasStates ? 'In a system call' : WORDS[state];
}

/** @typedef {[string, string | false | null | undefined]} Field one with no value is left out */

/** @param {Segment} segment @returns {Field[]} */
function mixtureFields({shares, thread}) {
  return [
    ...SHARES.map((name, i) => /** @type {Field} */ (
      [stateWords(name), shares[i] > 0 && formatShare(shares[i])])),
    ['Longest stay', thread && formatThread(thread)],
  ];
}

/** @param {Segment} segment @returns {Field[]} */
function rowFields({ts, end, state, status, reason, cpu, call, waker, wakingInterrupt}) {
  const hasWaker = reason === 'wakeup' || reason === 'new';
  return [
    [state === 'runnable' ? 'Next ran on' : 'On', cpu !== undefined && `CPU ${cpu}`],
    ['In the call', call],
    ['Because', reason && WORDS[reason]],
    [reason === 'new' ? 'Created by' : 'Woken by', hasWaker &&
      (waker ? formatThread(waker) : wakingInterrupt ? `the interrupt ${wakingInterrupt}` : 'unknown')],
    ['Caution', (status && WORDS[status]) ||
      ((ts === trace.from || end >= trace.to) && 'it may go on outside this report')],
  ];
}

/** @param {Target} target @returns {{heading: string, fields: Field[]}} */
function describe({track: {lane}, segment}) {
  const isMixture = segment.rows > 1;
  const thread = lane.thread || (isMixture ? undefined : segment.thread);
  const what = isMixture
    ? `${formatCount(segment.rows)} rows, summarised` : stateWords(segment.state || 'unknown');
  return {
    heading: `${what} · ${formatDuration(segment.end - segment.ts)}`,
    fields: [
      ['Thread', thread && formatThread(thread)],
      ['Process', thread && thread.pid !== null && `${thread.process || 'unnamed'} (pid ${thread.pid})`],
      ['On', lane.cpu !== undefined && lane.name],
      ['From', formatTime(segment.ts)],
      ...(isMixture ? mixtureFields(segment) : rowFields(segment)),
    ],
  };
}

/**
 * Beside a point of the window, on the side that has room.
 * @param {number} x
 * @param {number} y
 */
function showDetails(x, y) {
  const box = element('details');
  box.hidden = !view.target;
  if (view.target) {
    const {heading, fields} = describe(view.target);
    box.replaceChildren(make('strong', heading), make('dl',
      ...fields.flatMap(([name, value]) => value ? [make('dt', name), make('dd', value)] : [])));
    const {clientWidth, clientHeight} = document.documentElement;
    const fitsBelow = y + 18 + box.offsetHeight < clientHeight;
    box.style.left = `${clamp(x + 14, 8, clientWidth - box.offsetWidth - 8)}px`;
    box.style.top = `${fitsBelow ? y + 18 : y - 18 - box.offsetHeight}px`;
  }
}
