// Usage: node page_test.js TRACELITE CHROMIUM
// Uses the page as a person would, on the bundled trace with hostile text put into it.
'use strict';

const assert = require('assert/strict');
const {execFileSync} = require('child_process');
const fs = require('fs');
const os = require('os');
const path = require('path');
const {Browser} = require('./browser.js');

const [program, chromium] = process.argv.slice(2);
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'tracelite-page-'));
const HOSTILE = '</script><img onerror=alert(1) src=//x.invalid><!--';

// wl-low, tid 1065, has the trace's worst wait for a CPU.
const EDITS = `
  UPDATE threads SET name = '${HOSTILE}', process_name = '${HOSTILE}' WHERE tid = 1065;
  UPDATE trace SET hostname = '</title>${HOSTILE}', kernel = '{{script}}';
  UPDATE strings SET text = '"${HOSTILE}' WHERE text = '/data/wl-sync.dat';
  INSERT INTO notes VALUES (1000000000, 500000000, 'See ${HOSTILE}');
  INSERT INTO data_issues VALUES ('lost_events', 6500000000, 400000000, 2, 7, '${HOSTILE}');`;

// Too many rows for a page, in the first 0.25 s of a thread that has none there.
const FLOOD = `
  UPDATE threads SET start_ts = 0 WHERE tid = 1065;
  WITH n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 250000)
  INSERT INTO thread_state_rows (ts, seq, dur, thread_id, state_id, status_id)
  SELECT i * 1000, 1000, 1000, (SELECT id FROM threads WHERE tid = 1065), i % 2 * 2, 0 FROM n`;

// main has 10 ms of its own, and calls a function with 60 ms, parse with 30 ms and two with 1 ns.
const PROFILE = `
  INSERT INTO frames (id, name, has_symbol, is_kernel) VALUES
    (1, 'main', 1, 0), (2, '${HOSTILE}', 1, 0), (3, 'parse', 1, 0), (4, 'a', 1, 1), (5, 'b', 1, 1);
  INSERT INTO stack_rows SELECT id, iif(id > 1, 1, NULL), id, id > 1 FROM frames;
  INSERT INTO strings VALUES (900001, 'cpu-clock'), (900002, 'ns'),
    (900003, '${HOSTILE}!'), (900004, 'count');
  INSERT INTO sample_rows SELECT column1, 0, 0, NULL, column3, column2, column3 + 1, min(column1, 5) FROM
    (VALUES (1, 1e7, 900001), (2, 6e7, 900001), (3, 3e7, 900001), (4, 1, 900001), (5, 1, 900001),
            (6, 1234, 900003))`;

function run(command, ...words) {
  return execFileSync(command, words, {cwd: folder, encoding: 'utf8', stdio: 'pipe'});
}

/** The range in view, in seconds, as the toolbar gives it. */
async function range(browser) {
  const [from, to] = (await browser.text('#range')).match(/[\d.]+(?=s )/g).map(Number);
  return {from, to, length: to - from};
}

/** Where a lane is at a time, in the window. */
function pointAt(browser, laneName, ns) {
  return browser.evaluate(`[element('scroller').getBoundingClientRect()].map(({x, y}) => ({
    x: x + xOf(${ns}),
    y: y + view.tracks.find(({lane}) => lane.name === ${JSON.stringify(laneName)}).top + 10 -
      element('scroller').scrollTop}))[0]`);
}

/** How many pixels in 60 are painted, along the top of a lane from a time on. */
function paintedPixels(browser, laneIndex, ns) {
  return browser.evaluate(`[document.createElement('canvas').getContext('2d')].map((copy) => {
    copy.drawImage(element('lanes'), -Math.round(xOf(${ns})), -view.tracks[${laneIndex}].top - 4);
    return copy.getImageData(0, 0, 60, 1).data.filter((value, i) => i % 4 === 3 && value > 100).length;
  })[0]`);
}

function near(actual, expected) {
  assert.ok(Math.abs(actual - expected) < 0.02, `${actual} is not near ${expected}`);
}

const tests = {
  async hostileTextStaysText(browser) {
    assert.equal(await browser.evaluate('document.title'), `Trace of </title>${HOSTILE}`);
    for (const selector of ['h1', '.notes', '#findings article:first-child', '#findings article + article']) {
      assert.ok((await browser.text(selector)).includes(HOSTILE), selector);
    }
    assert.match(await browser.text('.machine'), /Kernel {{script}}/);
  },

  async theWheelZoomsAboutThePointerAndADragPans(browser) {
    near((await range(browser)).length, 7.41);
    const point = await pointAt(browser, 'CPU 1', 2e9);
    await browser.mouse('mouseWheel', point, {deltaX: 0, deltaY: -100, modifiers: 2});
    await browser.evaluate('0');
    const zoomed = await range(browser);
    assert.ok(zoomed.length < 6);
    near((2 - zoomed.from) / zoomed.length, 2 / 7.41);
    await browser.drag(await pointAt(browser, 'CPU 1', 3e9), point);
    near((await range(browser)).from, zoomed.from + 1);
    await browser.click('#zoom-all');
    near((await range(browser)).length, 7.41);
  },

  async aFindingLeadsToItsPlaceAndHoverDescribesIt(browser) {
    await browser.click('#findings a.place');
    const shown = await range(browser);
    near(shown.from, 4.82);
    near(shown.to, 5.21);
    assert.match(await browser.text('#subject'), /waited 194 ms for a CPU/);
    await browser.mouse('mouseMoved', await pointAt(browser, HOSTILE, 5e9));
    const details = await browser.text('#details');
    assert.match(details, /Waiting for a CPU · 194 ms[^]*4\.917787369s[^]*it was preempted/);
    assert.ok(details.includes(`${HOSTILE} (tid 1065)`));
    await browser.mouse('mouseMoved', await pointAt(browser, 'CPU 3', 5.05e9));
    assert.match(await browser.text('#details'), /Running[^]*wl-pi-hog \(tid 1067\)/);
    assert.equal(await paintedPixels(browser, 3, 5.02e9), 60);
  },

  async theKeysStepThroughRowsWithTheirWakers(browser) {
    await browser.click('#findings article:last-child a.place');
    await browser.press('ArrowDown');
    assert.match(await browser.text('#details'), /Asleep[^]*wl-server[^]*futex/);
    await browser.press('n');
    assert.match(await browser.text('#details'), /Woken by\s+wl-holder \(tid 1060\)/);
    const before = await range(browser);
    await browser.press('+', 'ArrowRight');
    const after = await range(browser);
    near(after.length, before.length / 2);
    near(after.from, before.from + before.length * 5 / 16);
  },

  async searchLeavesTheThreadsThatMatch(browser) {
    await browser.press('Escape', '0', '/', ...'L-SPI');
    assert.match(await browser.text('#shown'), /^6 of \d+ threads/);
    await browser.press('?');
    assert.match(await browser.text('#shown'), /^0 of/);
  },

  async aLossIsHatched(browser) {
    assert.match(await browser.text('.caution'), /Events were lost/);
    await browser.click('#gaps a.place');
    // CPU 2 is idle then, so it would otherwise be blank there.
    const painted = await paintedPixels(browser, 2, 6.7e9);
    assert.ok(painted >= 10 && painted <= 40, `${painted} pixels`);
  },

  async aFlameGraphIsZoomedSearchedAndWalked(browser) {
    assert.equal(await browser.text('#programs'), '');
    run('sqlite3', 't.db', PROFILE);
    run(program, 'report', 't.db', '-o', 'flame.html');
    await browser.open(path.join(folder, 'flame.html'));
    const share = (selector) => browser.evaluate(
      `document.querySelector('${selector}').offsetWidth / element('flame').offsetWidth`);
    assert.ok((await browser.text('#flame')).includes(HOSTILE));
    assert.match(await browser.text('#flame-remark'), /Frames under 10.0 us.* are merged/);
    near(await share('#flame :last-child'), 0.3);
    await browser.click('#flame :last-child');
    near(await share('#flame :last-child'), 1);
    assert.equal(await browser.text('#flame-status'), 'total 30.0 ms (30%) · own 30.0 ms (30%) · parse');
    await browser.press('ArrowLeft');
    assert.ok((await browser.text('#flame-status')).endsWith(`(60%) · ${HOSTILE}`));
    near(await share('#flame .chosen'), 0.6);
    await browser.press('ArrowLeft');
    assert.match(await browser.text('#flame-status'), /too thin.*2 merged/);
    await browser.press('ArrowUp', 'ArrowDown', 'Enter');
    near(await share('#flame .chosen'), 1);
    await browser.press('0', '/', ...'PAR');
    assert.equal(await browser.text('#flame-found'), 'Matches at least 30.0 ms (30%)');
    await browser.mouse('mouseMoved', await browser.evaluate(
      `[document.querySelector('.match').getBoundingClientRect()]
        .map(({x, y}) => ({x: x + 5, y: y + 5}))[0]`));
    assert.match(await browser.text('#flame-status'), /parse$/);
    await browser.click('#flame-tabs :last-child');
    assert.match(await browser.text('#flame-status'), /^total 1,234 \(100%\)/);
  },

  async aSummarisedPageGivesTheCommandForFullDetail(browser) {
    assert.equal(await browser.text('#summarised'), '');
    run('sqlite3', 't.db', FLOOD);
    run(program, 'report', 't.db', '-o', 'flood.html');
    await browser.open(path.join(folder, 'flood.html'), {width: 420, scheme: 'dark'});
    assert.equal(await browser.evaluate('document.documentElement.scrollWidth <= innerWidth'), true);
    await browser.evaluate('(setRange(1e8, 1.01e8), render())');
    const command = await browser.text('#command');
    assert.equal(command, 'tracelite report t.db -o detail.html --from 0.100000000s --to 0.101000000s');
    run(program, ...command.split(' ').slice(1));
    await browser.open(path.join(folder, 'detail.html'));
    assert.equal(await browser.text('#summarised'), '');
    assert.equal(await browser.evaluate(
      'trace.threadLanes.find(({thread}) => thread.tid === 1065).segments.length'), 1000);
  },
};

async function main() {
  const browser = new Browser(chromium, path.join(folder, 'profile'));
  try {
    run(program, 'index', path.join(__dirname, '../traces/lttng-workload.tar.xz'), '-o', 't.db');
    run('sqlite3', 't.db', EDITS);
    run(program, 'report', 't.db', '-o', 'r.html');
    await browser.open(path.join(folder, 'r.html'));
    for (const [name, test] of Object.entries(tests)) {
      console.log(name);
      await test(browser);
      assert.equal(await browser.evaluate('document.images.length'), 0);
      assert.deepEqual(browser.complaints, []);
      assert.deepEqual(browser.requests.filter((url) => !url.startsWith('data:')), [browser.url]);
    }
  } finally {
    await browser.close();
    fs.rmSync(folder, {recursive: true, force: true, maxRetries: 5});
  }
}

main().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
