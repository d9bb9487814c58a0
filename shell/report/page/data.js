// The timeline's data, unpacked from the JSON that timeline_json.c writes.
'use strict';

/**
 * A row is [gap, dur, state, status, thread or CPU, call, reason, waker, waking interrupt], and a
 * mixture of rows [gap, dur, -rows, thousandths in each share..., thread that stayed longest].
 * `gap` counts from the end of the one before. What is unknown is -1, or left off the end.
 *
 * @typedef {object} Packed
 * @property {number} from
 * @property {number} to
 * @property {boolean} hasStates false where threads' lanes show system calls instead
 * @property {number} threadCount
 * @property {string} command
 * @property {{isCpu: boolean, id: number, rows: number[][]}[]} lanes
 * @property {[number, number, ?string, ?number, ?string][]} threads id, tid, name, pid, process
 * @property {[number, string][]} calls
 * @property {[number, string][]} interrupts
 * @property {[number, number, ?number][]} losses start, end and CPU
 */

/** @typedef {{id: number, tid: number, name: string, pid: ?number, process: ?string}} Thread */

/**
 * @typedef {object} Segment
 * @property {number} ts
 * @property {number} end
 * @property {number} rows more than one in a mixture
 * @property {number[]} shares the part of its length in each of SHARES
 * @property {Thread} [thread] who ran, on a CPU's lane
 * @property {string} [state] this and the rest describe a single row
 * @property {string} [status]
 * @property {string} [reason]
 * @property {number} [cpu]
 * @property {string} [call]
 * @property {Thread} [waker]
 * @property {string} [wakingInterrupt]
 */

/**
 * @typedef {object} Lane
 * @property {string} name
 * @property {number} [cpu]
 * @property {Thread} [thread]
 * @property {Segment[]} segments
 * @property {Interval[]} losses
 */

/** @typedef {{ts: number, end: number}} Interval */

const SHARES = ['running', 'runnable', 'blocked', 'resting', 'unknown'];
const [RUNNING, RUNNABLE, BLOCKED, RESTING, UNKNOWN] = SHARES.keys();
const WHOLLY = SHARES.map((_, share) => SHARES.map((__, other) => Number(share === other)));

// As schema/words.h numbers them.
const STATES = ['running', 'runnable', 'sleeping', 'blocked', 'idle', 'stopped', 'zombie'];
const STATUSES = ['complete', 'lost', 'no_return', 'no_start', 'no_end'];
const REASONS = ['wakeup', 'preempted', 'new'];

/**
 * The share that a state counts towards.
 * @param {string} state
 */
function shareOf(state) {
  return SHARES.includes(state) ? SHARES.indexOf(state) : RESTING;
}

/** @param {Packed} packed */
function unpack(packed) {
  /** @type {Map<number, Thread>} */
  const threads = new Map(packed.threads.map(([id, tid, name, pid, process]) =>
    [id, {id, tid, name: name || '', pid, process}]));
  const calls = new Map(packed.calls);
  const interrupts = new Map(packed.interrupts);

  /** @param {number[]} row @param {number} ts @param {boolean} isCpu @returns {Segment} */
  function segmentOf(row, ts, isCpu) {
    const end = ts + row[1];
    if (row[2] < 0) {
      const shares = row.slice(3, 8).map((share) => share / 1000);
      return {ts, end, rows: -row[2], shares, thread: threads.get(row[8])};
    }
    const state = STATES[row[2]] || 'unknown';
    const status = STATUSES[row[3]];
    return {
      ts, end, rows: 1, state, status,
      shares: WHOLLY[status === 'lost' ? UNKNOWN : shareOf(state)],
      thread: isCpu ? threads.get(row[4]) : undefined,
      cpu: !isCpu && row[4] >= 0 ? row[4] : undefined,
      call: calls.get(row[5]),
      reason: REASONS[row[6]],
      waker: threads.get(row[7]),
      wakingInterrupt: interrupts.get(row[8]),
    };
  }

  const losses = packed.losses.map(([ts, end, cpu]) => ({ts, end, cpu}));
  /** @type {Lane[]} */
  const lanes = packed.lanes.map(({isCpu, id, rows}) => {
    let end = packed.from;
    const segments = rows.map((row) => {
      const segment = segmentOf(row, end + row[0], isCpu);
      end = segment.end;
      return segment;
    });
    const thread = threads.get(id);
    return isCpu
      ? {name: `CPU ${id}`, cpu: id, segments, losses: losses.filter((loss) => loss.cpu === id)}
      : {name: thread ? thread.name || `tid ${thread.tid}` : 'unknown', thread, segments, losses: []};
  });
  return {
    from: packed.from,
    to: Math.max(packed.to, packed.from + 1),
    hasStates: packed.hasStates,
    threadCount: packed.threadCount,
    command: packed.command,
    threads: [...threads.values()],
    cpuLanes: lanes.filter((lane) => lane.cpu !== undefined),
    threadLanes: lanes.filter((lane) => lane.cpu === undefined && lane.segments.length > 0),
    losses,
  };
}

/**
 * The index of the first segment that ends after `ts`.
 * @param {Lane} lane
 * @param {number} ts
 */
function indexAfter(lane, ts) {
  let low = 0;
  let high = lane.segments.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (lane.segments[middle].end > ts) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

/** @param {Lane} lane @param {Interval} range */
function segmentsIn(lane, range) {
  return lane.segments.slice(indexAfter(lane, range.ts), indexAfter(lane, range.end) + 1)
    .filter((segment) => segment.ts < range.end);
}

const trace = unpack(JSON.parse(element('data').textContent || ''));
