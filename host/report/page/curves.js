// A path's gain, group delay and impulse response.
import {clamp, findings, lane, largest, powerDb, report, unpackFloats} from './data.js';
import {legend} from './dom.js';
import {duration, gainText, hertz, rounded} from './format.js';
import {addPlot} from './plot.js';
import {linearAxis, logAxis, timeAxis} from './scale.js';

const TINTS = 6;
const GAIN_RANGE_DB = {least: 6, most: 60};
// Further under the peak than this, a delay is not heard, and swings wildly.
const DELAY_RANGE_DB = 40;
const LEAST_DELAY_RANGE_MS = 0.2;
const PAD_SHARE = 0.08;

export const frequencies = logAxis('Frequency (Hz)', report.plots.low_hz, report.plots.high_hz);
export const smallest = values => values.reduce((least, value) => Math.min(least, value), Infinity);
export const pointsOf = values =>
  Array.from(values, (value, at) => [frequencies.valueAt(at / (values.length - 1)), value]);
export const pointAt = (values, hz) =>
  values[Math.round(frequencies.place(hz) * (values.length - 1))];

export function unpackPath(path) {
  const levels = key => path[key] && unpackFloats(path[key]).map(powerDb);
  const gains = levels('power');
  const most = levels('most');
  return {...path, gains, least: levels('least'), most, peakDb: largest(most ?? gains)};
}

// The strongest get a colour and a name each, and the rest are grey.
export function tinted(curves) {
  const named = [...curves].sort((a, b) => b.peakDb - a.peakDb).slice(0, TINTS);
  const inOrder = curves.filter(curve => named.includes(curve));
  return curves.map(curve =>
    ({...curve, id: named.includes(curve) ? `tint-${inOrder.indexOf(curve)}` : 'others'}));
}

export function padded(title, low, high, leastRange) {
  const pad = Math.max(PAD_SHARE * (high - low), (leastRange - (high - low)) / 2);
  return linearAxis(title, low - pad, high + pad);
}

export function plotGains(host, title, curves) {
  const named = curves.filter(({id}) => id !== 'others');
  const others = curves.filter(({id}) => id === 'others');
  const peak = largest(curves.map(curve => curve.peakDb));
  const low = Math.max(smallest(curves.map(curve => smallest(curve.gains))),
    peak - GAIN_RANGE_DB.most);
  const top = peak > -GAIN_RANGE_DB.most / 3 ? Math.max(peak, 0) : peak;

  const rest = others.length ? [{id: 'others', name: `${others.length} more`}] : [];
  host.append(legend([...named, ...rest]));
  addPlot(host, {
    title,
    x: frequencies,
    y: padded('Gain (dB)', low, top, GAIN_RANGE_DB.least),
    height: 240,
    draw: pen => [
      pen.line('unity', [[frequencies.from, 0], [frequencies.to, 0]]),
      ...curves.filter(curve => curve.most).map(({id, least, most}) =>
        pen.area(`spread ${id}`, [...pointsOf(most), ...pointsOf(least).reverse()])),
      ...[...others, ...named].map(({id, gains}) => pen.line(id, pointsOf(gains))),
    ],
    read: hz =>
      [hertz(hz), ...named.map(({name, gains}) => `${name}  ${gainText(pointAt(gains, hz))}`)],
  });
}

// The runs of neighbouring points that pass a test.
function runsOf(points, passes) {
  const runs = [];
  points.forEach((point, at) => {
    if (!passes(at)) return;
    if (at === 0 || !passes(at - 1)) runs.push([]);
    runs.at(-1).push(point);
  });
  return runs;
}

export function plotDelay(host, title, {id, gains, delay}) {
  const ms = unpackFloats(delay).map(seconds => seconds * 1000);
  const floor = largest(gains) - DELAY_RANGE_DB;
  const runs = runsOf(pointsOf(ms), at => gains[at] > floor);
  const shown = runs.flat().map(([, value]) => value);
  addPlot(host, {
    title,
    x: frequencies,
    y: padded('Group delay (ms)', smallest(shown), largest(shown), LEAST_DELAY_RANGE_MS),
    height: 150,
    draw: pen => runs.map(run => pen.line(id, run)),
    read: hz => [hertz(hz), `${rounded(pointAt(ms, hz))} ms`],
  });
}

export function unpackImpulse({first_frame: first, slot_frames: slotFrames, low_high: packed}) {
  const bounds = unpackFloats(packed);
  return {
    start: first / findings.rate,
    slotSeconds: slotFrames / findings.rate,
    low: lane(bounds, 0, 2),
    high: lane(bounds, 1, 2),
  };
}

export const signedTime = seconds => (seconds < 0 ? '−' : '') + duration(Math.abs(seconds));

export function plotImpulse(host, title, id, {start, slotSeconds, low, high}) {
  const timeOf = slot => start + slot * slotSeconds;
  const pad = Math.max(1, 0.02 * low.length);
  const x = timeAxis(timeOf(-pad), timeOf(low.length - 1 + pad));
  const points = Array.from(low, (value, at) => [[timeOf(at), high[at]], [timeOf(at), value]]);
  addPlot(host, {
    title,
    x,
    y: padded('Amplitude', Math.min(smallest(low), 0), Math.max(largest(high), 0), 0),
    height: 150,
    draw: pen => [pen.line(`trace ${id}`,
      [[x.from, 0], [timeOf(-1), 0], ...points.flat(), [timeOf(low.length), 0], [x.to, 0]])],
    read(seconds) {
      const at = clamp(Math.round((seconds - start) / slotSeconds), 0, low.length - 1);
      const value = -low[at] > high[at] ? low[at] : high[at];
      return [signedTime(timeOf(at)), rounded(value)];
    },
  });
}
