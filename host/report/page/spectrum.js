// The three average spectra, on one level axis.
import {FLOOR_DB, SOUNDS, largest, powerDb, report, splitBySound, unpackFloats} from './data.js';
import {byId, legend} from './dom.js';
import {decibels, hertz} from './format.js';
import {addPlot, valueNear} from './plot.js';
import {levelBounds, linearAxis, logAxis} from './scale.js';

const RANGE_UNDER_QUIETEST_DB = 70;
const MARGIN_DB = 3;

export const frequencyAxis =
  logAxis('Frequency (Hz)', report.spectra.low_hz, report.spectra.high_hz);

export function showSpectrum() {
  const curves = splitBySound(unpackFloats(report.spectra.points).map(powerDb));
  const peaks = curves.map(largest);
  const loudest = largest(peaks);
  const quietest = Math.min(loudest, ...peaks.filter(db => db > FLOOR_DB));
  const [bottom, top] = levelBounds(loudest, loudest - quietest + RANGE_UNDER_QUIETEST_DB);
  const x = frequencyAxis;
  const sounding = (_, index) => peaks[index] > FLOOR_DB;

  byId('spectrum').append(legend(SOUNDS.map(
    (sound, index) => ({...sound, note: sounding(sound, index) ? '' : 'silent'}))));
  addPlot(byId('spectrum'), {
    title: 'Spectra',
    x,
    y: linearAxis('Level (dBFS)', bottom, top + MARGIN_DB),
    height: 220,
    draw: pen => SOUNDS.map(({id}, index) => {
      const curve = curves[index];
      const points = Array.from(curve, (db, at) => [x.valueAt(at / (curve.length - 1)), db]);
      const under = pen.area(`under ${id}`, [[x.from, bottom], ...points, [x.to, bottom]]);
      return [...(id === 'b' ? [] : [under]), pen.line(id, points)];
    }).filter(sounding).flat(),
    read: hz => [hertz(hz), ...SOUNDS.map(({name}, index) =>
      `${name}  ${decibels(valueNear(curves[index], x.place(hz)), 'dBFS')}`)],
  });
}
