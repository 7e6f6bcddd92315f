// The figures and the decay of each octave of an impulse response.
import {padded, smallest} from './curves.js';
import {findings, largest, report, unpackFloats} from './data.js';
import {byId, fillTable, html, legend, svg} from './dom.js';
import {decibels, duration, fixed, gainText, hertz, signed} from './format.js';
import {addPlot, valueNear} from './plot.js';
import {linearAxis, timeAxis} from './scale.js';

const TIMES = [
  {key: 't30_seconds', name: 'T30', note: 'reverberation time', id: 'difference'},
  {key: 'edt_seconds', name: 'EDT', note: 'early decay time', id: 'x'},
];
const CLARITIES = [
  {key: 'c80_db', name: 'C80', note: 'clarity of music', id: 'a'},
  {key: 'c50_db', name: 'C50', note: 'clarity of speech', id: 'b'},
];
const DECAY_RANGE_DB = 70;

export const isReliable = (band, key) => !band.unreliable.includes(key);

const shortHertz = hz => (hz < 1000 ? `${hz}` : `${hz / 1000}k`);
const textOf = (band, key, format) =>
  (band[key] === null ? '–' : format(band[key]) + (isReliable(band, key) ? '' : '?'));

// Its values are the octaves' indices.
const octaveAxis = octaves => ({
  ...linearAxis('Octave (Hz)', -0.5, octaves.length - 0.5),
  ticks: () => octaves.map(({hz}, value) => ({value, label: shortHertz(hz)})),
});

function drawSeries(pen, octaves, {key, id}) {
  const points = octaves.map((band, at) => ({at, value: band[key], sure: isReliable(band, key)}))
    .filter(({value}) => value !== null);
  return [
    ...points.slice(1).map((to, from) => pen.line(
      `${id} ${to.sure && points[from].sure ? 'sure' : 'unsure'}`,
      [points[from], to].map(({at, value}) => [at, value]))),
    ...points.map(({at, value, sure}) => svg('circle', {
      class: `point ${id} ${sure ? 'sure' : 'unsure'}`, cx: pen.toX(at), cy: pen.toY(value), r: 4,
    })),
  ];
}

function plotByOctave(host, title, octaves, series, format, axisFor) {
  const all = series.flatMap(({key}) => octaves.map(band => band[key])).filter(Number.isFinite);
  host.append(legend(series));
  if (!all.length) {
    host.append(html('p', 'note empty', 'The response is too short for these.'));
    return;
  }
  addPlot(host, {
    title,
    x: octaveAxis(octaves),
    y: axisFor(all),
    height: 200,
    draw: pen => [...series].reverse().flatMap(each => drawSeries(pen, octaves, each)),
    read(at) {
      const band = valueNear(octaves, (at + 0.5) / octaves.length);
      return [hertz(band.hz),
        ...series.map(({key, name}) => `${name}  ${textOf(band, key, format)}`)];
    },
  });
}

function fillOctaveTable(acoustics) {
  const bands = [...acoustics.octaves, acoustics];
  const row = (name, key, format) => [name, ...bands.map(band =>
    html('span', isReliable(band, key) ? '' : 'unsure', textOf(band, key, format)))];
  const seconds = value => fixed(value, value < 0.1 ? 3 : 2);
  const level = value => signed(value, 1);
  fillTable(byId('octave-table'), [
    ['Hz', ...acoustics.octaves.map(({hz}) => shortHertz(hz)), 'All'],
    row('T30 (s)', 't30_seconds', seconds),
    row('T20 (s)', 't20_seconds', seconds),
    row('EDT (s)', 'edt_seconds', seconds),
    row('C50 (dB)', 'c50_db', level),
    row('C80 (dB)', 'c80_db', level),
    row('Gain (dB)', 'gain_db', level),
    row('Range (dB)', 'range_db', value => fixed(value, 0)),
  ]);
}

export function showOctaves(acoustics) {
  const {octaves} = acoustics;
  plotByOctave(byId('times'), 'Decay times', octaves, TIMES, duration,
    values => timeAxis(-0.03 * largest(values), 1.15 * largest(values), 'Decay time'));
  plotByOctave(byId('clarity'), 'Clarity', octaves, CLARITIES, gainText,
    values => padded('Clarity (dB)', smallest(values), largest(values), 6));
  fillOctaveTable(acoustics);
}

export function showDecays(acoustics, channel) {
  const curves = report.plots.channels[channel].decays.map(({frames, db}, at) => {
    const levels = unpackFloats(db);
    const seconds = (frames - 1) / findings.rate;
    return {
      id: at ? `octave-${at - 1}` : 'whole',
      name: at ? shortHertz(acoustics.octaves[at - 1].hz) : 'All',
      levels,
      seconds,
      points: Array.from(levels, (level, point) => [seconds * point / (levels.length - 1), level]),
    };
  });
  const ends = curves.map(({points}) =>
    (points.find(([, db]) => db < -DECAY_RANGE_DB) ?? points.at(-1))[0]);
  const [whole, ...octaves] = curves;
  byId('decay').append(legend([...octaves, whole]));
  addPlot(byId('decay'), {
    title: 'Decay',
    x: timeAxis(0, Math.max(largest(ends), 1e-3), 'Time after the onset'),
    y: linearAxis('Energy left (dB)', -DECAY_RANGE_DB, 0),
    height: 240,
    draw: pen => [...octaves, whole].map(({id, points}) => pen.line(id, points)),
    read: at => [duration(at), ...curves.filter(({seconds}) => at <= seconds).map(
      ({name, levels, seconds}) => `${name}  ${decibels(valueNear(levels, at / seconds))}`)],
  });
}
