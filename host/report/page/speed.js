// The timings of `warpfx ab`.
import {SOUNDS, findings, largest} from './data.js';
import {byId, fillTable, html, legend} from './dom.js';
import {counted, duration, extent, rounded} from './format.js';
import {addPlot, valueNear} from './plot.js';
import {linearAxis, logAxis, timeAxis} from './scale.js';

// Only a side that ran on a GPU has its run split.
const PHASES = [
  {id: 'setup', name: 'Set-up', seconds: side => side.setup_seconds},
  {id: 'transfer', name: 'Transfer', seconds: side => side.transfer_seconds},
  {id: 'kernel', name: 'Kernels', seconds: side => side.kernel_seconds},
  {id: 'cpu', name: 'CPU', seconds: side => (side.kernel_seconds === null ? side.seconds : null)},
];
const LEAST_US = 0.01;
const BAR_HALF_HEIGHT = 0.3;

const microseconds = us => duration(us / 1e6);
const ranLive = side => side.block_us !== undefined;
const timedSeconds = side => side.timed_frames / findings.rate;

export const describeSpeed = side => `${rounded(timedSeconds(side) / side.seconds)}× real time`;

// A GPU or a worker that falls behind makes a block late, however short its callback is.
function describeBlocks(side) {
  if (!ranLive(side)) return 'cannot run live';
  const median = `median ${microseconds(side.block_us.median)}`;
  return side.late_blocks ? `${median}, but ${side.late_blocks} of ${side.blocks} late` : median;
}

function showBlockTimes(sides) {
  const live = sides.filter(ranLive);
  const notes = sides.map(side => ({id: side.id, name: side.name, note: describeBlocks(side)}));
  if (!live.length) {
    byId('blocks').append(html('p', 'note', 'Neither side can run live.'));
    return;
  }
  const {deadline_us: deadline, block_frames: frames} = live[0];
  const traces = live.map(side => side.block_trace_us.map(us => Math.max(us, LEAST_US)));
  const all = [...traces.flat(), deadline];
  const x = timeAxis(0, live[0].blocks * deadline / 1e6);
  byId('blocks').append(legend([...notes, {
    id: 'deadline',
    name: 'Deadline',
    note: `${microseconds(deadline)} for ${counted(frames, 'frame')}`,
  }]));
  addPlot(byId('blocks'), {
    title: 'Block times',
    x,
    y: logAxis('Time per block (µs)', Math.min(...all) / 2, largest(all) * 2),
    height: 280,
    draw: pen => [
      pen.line('deadline', [[x.from, deadline], [x.to, deadline]]),
      ...traces.map((trace, index) => pen.line(`trace ${live[index].id}`,
        trace.map((us, at) => [x.valueAt((at + 0.5) / trace.length), us]))),
    ],
    read: seconds => live.map(({name}, index) =>
      `${name}  ${microseconds(valueNear(traces[index], x.place(seconds)))}`),
  });
}

function drawBar(pen, side, row) {
  const [low, high] = [row - BAR_HALF_HEIGHT, row + BAR_HALF_HEIGHT];
  let end = 0;
  return PHASES.map(({id, seconds}) => {
    const start = end;
    end += seconds(side);
    return pen.area(id, [[start, low], [end, low], [end, high], [start, high]]);
  });
}

function showSplit(sides, phases) {
  const totals = sides.map(side => phases.reduce((total, {seconds}) => total + seconds(side), 0));
  const rows = sides.map(({name}, index) => ({value: -index, label: name}));
  byId('split').append(legend(phases));
  addPlot(byId('split'), {
    title: 'Where the time goes',
    x: timeAxis(0, largest(totals) * 1.02),
    y: {...linearAxis('Side', -1.5, 0.5), ticks: () => rows},
    height: 64,
    draw: pen => sides.flatMap((side, index) => drawBar(pen, side, -index)),
  });
}

function showTimings(sides, phases) {
  const row = (name, describe) => [name, ...sides.map(side => describe(side) || '–')];
  byId('repeats').textContent =
    `Median of ${counted(sides[0].repeats, 'run')} on ${extent(timedSeconds(sides[0]))} of sound`;
  fillTable(byId('timings'), [
    ['', ...sides.map(side => side.name)],
    row('Speed', describeSpeed),
    row('Runs', side => `${duration(side.seconds_min)} to ${duration(side.seconds_max)}`),
    ...phases.map(({name, seconds}) =>
      row(name, side => seconds(side) !== null && duration(seconds(side)))),
    row('Block, p99', side => ranLive(side) && microseconds(side.block_us.p99)),
    row('Block, worst', side => ranLive(side) && microseconds(side.block_us.max)),
    row('Late blocks', side => ranLive(side) && `${side.late_blocks} of ${side.blocks}`),
  ]);
}

export function showSpeed() {
  if (findings.command !== 'ab') return;
  const sides = SOUNDS.slice(0, 2).map(sound => ({...findings[sound.id], ...sound}));
  const phases = PHASES.filter(({seconds}) => sides.some(side => seconds(side) !== null));
  byId('speed').hidden = false;
  showBlockTimes(sides);
  showSplit(sides, phases);
  showTimings(sides, phases);
}
