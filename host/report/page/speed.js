// The timings of `warpfx ab`.
import {SOUNDS, findings, largest, totalSeconds} from './data.js';
import {byId, fillTable, legend} from './dom.js';
import {counted, duration, rounded} from './format.js';
import {addPlot, valueNear} from './plot.js';
import {linearAxis, logAxis, timeAxis} from './scale.js';

const PHASES = [
  {id: 'setup', name: 'Set-up', key: 'setup_seconds'},
  {id: 'transfer', name: 'Transfer', key: 'transfer_seconds'},
  {id: 'kernel', name: 'Kernel', key: 'kernel_seconds'},
];
const LEAST_US = 0.01;
const BAR_HALF_HEIGHT = 0.3;

const microseconds = us => duration(us / 1e6);

function showBlockTimes(sides) {
  const traces = sides.map(side => side.block_trace_us.map(us => Math.max(us, LEAST_US)));
  const all = [...traces.flat(), ...sides.map(side => side.deadline_us)];
  const x = linearAxis('Position in the run (%)', 0, 100);
  const {deadline_us: deadline, block_frames: frames} = sides[0];
  byId('blocks').append(legend([
    ...sides.map(({id, name, block_us: us}) =>
      ({id, name, note: `median ${microseconds(us.median)}`})),
    {id: 'deadline', name: 'Deadline',
      note: `${microseconds(deadline)} for ${counted(frames, 'frame')}`},
  ]));
  addPlot(byId('blocks'), {
    title: 'Block times',
    x,
    y: logAxis('Time per block (µs)', Math.min(...all) / 2, largest(all) * 2),
    height: 290,
    draw: pen => sides.flatMap((side, index) => [
      pen.line('deadline', [[x.from, side.deadline_us], [x.to, side.deadline_us]]),
      pen.line(`trace ${side.id}`, traces[index].flatMap((us, at, trace) =>
        [[x.valueAt(at / trace.length), us], [x.valueAt((at + 1) / trace.length), us]])),
    ]),
    read: percent => sides.map(({name}, index) =>
      `${name}  ${microseconds(valueNear(traces[index], x.place(percent)))}`),
  });
}

function drawBar(pen, side, row) {
  let end = 0;
  return PHASES.map(({id, key}) => {
    const start = end;
    const [low, high] = [row - BAR_HALF_HEIGHT, row + BAR_HALF_HEIGHT];
    end += side[key];
    return pen.area(id, [[start, low], [end, low], [end, high], [start, high]]);
  });
}

function showSplit(sides) {
  const totals = sides.map(side => PHASES.reduce((total, {key}) => total + side[key], 0));
  const rows = sides.map(({name}, index) => ({value: -index, label: name}));
  byId('split').append(legend(PHASES));
  addPlot(byId('split'), {
    title: 'Set-up, transfer and kernel time',
    x: timeAxis(0, largest(totals) * 1.02),
    y: {...linearAxis('Side', -1.5, 0.5), ticks: () => rows},
    height: 64,
    draw: pen => sides.flatMap((side, index) => drawBar(pen, side, -index)),
  });
}

function showTimings(sides) {
  const row = (name, describe) => [name, ...sides.map(describe)];
  byId('repeats').textContent = `Median of ${counted(sides[0].repeats, 'run')}`;
  fillTable(byId('timings'), [
    row('', side => side.name),
    row('Run', side => `${duration(side.seconds)}, ${rounded(totalSeconds / side.seconds)}× ` +
      'real time'),
    row('Spread', side => `${duration(side.seconds_min)} to ${duration(side.seconds_max)}`),
    ...PHASES.map(({name, key}) => row(name, side => duration(side[key]))),
    row('Block, 99th percentile', side => microseconds(side.block_us.p99)),
    row('Block, slowest', side => microseconds(side.block_us.max)),
  ]);
}

export function showSpeed() {
  if (findings.command !== 'ab') return;
  const sides = SOUNDS.slice(0, 2).map(sound => ({...findings[sound.id], ...sound}));
  byId('speed').hidden = false;
  showBlockTimes(sides);
  showSplit(sides);
  showTimings(sides);
}
