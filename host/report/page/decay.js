// Schroeder's backward integral, from the last loud moment to the end.
import {FLOOR_DB, SOUNDS, largest, powerDb, report, unpackEnvelope} from './data.js';
import {byId, legend} from './dom.js';
import {decibels, duration, moment} from './format.js';
import {addPlot, valueNear} from './plot.js';
import {levelBounds, linearAxis, timeAxis} from './scale.js';

const STEP_SECONDS = 0.05;
const LOUD_SHARE = 0.1;
const RANGE_DB = 80;
const MAX_POINTS = 800;
const T30 = {fromDb: -5, toDb: -35, leastSlots: 8, leastFit: 0.95};

const sumOf = values => values.reduce((total, value) => total + value, 0);

// The slot at which the last crest within 10 dB of the loudest begins.
function findEnding({power, slotSeconds}) {
  const slots = Math.ceil(STEP_SECONDS / slotSeconds);
  const steps = Array.from({length: Math.ceil(power.length / slots)},
    (_, step) => sumOf(power.subarray(step * slots, (step + 1) * slots)));
  const loud = largest(steps) * LOUD_SHARE;
  let step = steps.map(energy => energy >= loud).lastIndexOf(true);
  while (step > 0 && steps[step - 1] > steps[step]) step--;
  return step * slots;
}

function integrateBackwards(power) {
  const left = Float64Array.from(power);
  for (let slot = left.length - 2; slot >= 0; slot--) left[slot] += left[slot + 1];
  return left;
}

// The time to fall 60 dB, by a least-squares line; null unless the curve is straight.
function reverberationSeconds(curve, slotSeconds) {
  const levels = curve.filter(db => db <= T30.fromDb && db >= T30.toDb);
  if (levels.length < T30.leastSlots) return null;
  const mean = sumOf(levels) / levels.length;
  const middle = (levels.length - 1) / 2;
  const both = sumOf(levels.map((db, slot) => (slot - middle) * (db - mean)));
  const ofTime = sumOf(levels.map((_, slot) => (slot - middle) ** 2));
  const ofLevel = sumOf(levels.map(db => (db - mean) ** 2));
  return both ** 2 / (ofTime * ofLevel) >= T30.leastFit ? -60 * slotSeconds * ofTime / both : null;
}

function describeCurve({id}, curve, slotSeconds) {
  if (curve[0] <= FLOOR_DB) return 'silent';
  if (id === 'difference') return 'relative to A';
  const seconds = reverberationSeconds(curve, slotSeconds);
  return seconds ? `T30 ${duration(seconds)}` : 'no even decay';
}

export function showDecay() {
  const envelopes = unpackEnvelope(report.ending);
  const {startSeconds, slotSeconds} = envelopes[0];
  const first = findEnding(largest(envelopes[0].power) ? envelopes[0] : envelopes[1]);
  const [a, b, difference] = envelopes.map(({power}) => integrateBackwards(power.subarray(first)));
  const curves = [[a, a], [b, b], [difference, a[0] ? a : difference]].map(
    ([left, whole]) => left.map(energy => powerDb(energy && energy / whole[0])));
  const starts = curves.map(curve => curve[0]).filter(db => db > FLOOR_DB);
  const highest = Math.max(0, ...starts);
  const [bottom, top] = levelBounds(highest, highest - Math.min(0, ...starts) + RANGE_DB);
  const from = moment(startSeconds + first * slotSeconds);
  const x = timeAxis(0, a.length * slotSeconds, `Time after ${from}`);
  const stride = Math.ceil(a.length / MAX_POINTS);

  byId('decay').append(legend(SOUNDS.map(
    (sound, index) => ({...sound, note: describeCurve(sound, curves[index], slotSeconds)}))));
  addPlot(byId('decay'), {
    title: 'Decay',
    x,
    y: linearAxis('Energy left (dB)', bottom, top),
    height: 220,
    // The difference goes beneath, since it would hide whichever side rings longer.
    draw: pen => [2, 0, 1].filter(index => curves[index][0] > FLOOR_DB).map(index =>
      pen.line(SOUNDS[index].id, Array.from(curves[index], (db, slot) => [slot * slotSeconds, db])
        .filter((_, slot) => slot % stride === 0))),
    read: seconds => [duration(seconds), ...SOUNDS.map(({name}, index) =>
      `${name}  ${decibels(valueNear(curves[index], x.place(seconds)))}`)],
  });
}
