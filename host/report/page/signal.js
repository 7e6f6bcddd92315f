// The frequency response, the spectrogram and the waveform of a sound file.
import {
  frequencies, padded, plotImpulse, pointAt, pointsOf, smallest, unpackImpulse,
} from './curves.js';
import {findings, largest, powerDb, report, unpackFloats} from './data.js';
import {byId, html, legend} from './dom.js';
import {decibels, duration, gainText, hertz} from './format.js';
import {EMBER, colourScale, paint} from './heatmap.js';
import {addPlot, valueNear} from './plot.js';
import {levelBounds, logAxis, timeAxis} from './scale.js';

const SMOOTHING_OCTAVES = 1 / 3;
const RESPONSE_RANGE_DB = {least: 12, most: 50};
const SPECTROGRAM_RANGE_DB = 80;

// Power, averaged under a triangle that is this wide at half its height.
function smoothed(powers, octaves) {
  const reach = octaves * (powers.length - 1) / Math.log2(frequencies.to / frequencies.from);
  return powers.map((_, centre) => {
    let [sum, weights] = [0, 0];
    powers.forEach((power, at) => {
      const weight = Math.max(0, 1 - Math.abs(at - centre) / reach);
      sum += weight * power;
      weights += weight;
    });
    return sum / weights;
  });
}

export function showResponse(channel) {
  const powers = unpackFloats(report.plots.channels[channel].response.power);
  const [fine, smooth] = [powers, smoothed(powers, SMOOTHING_OCTAVES)].map(all => all.map(powerDb));
  const top = largest(fine);
  const y = padded('Gain (dB)', Math.max(smallest(fine), top - RESPONSE_RANGE_DB.most), top,
    RESPONSE_RANGE_DB.least);
  byId('response').append(legend([
    {id: 'a', name: 'Smoothed', note: 'over a third of an octave'},
    {id: 'others', name: 'In detail'},
  ]));
  addPlot(byId('response'), {
    title: 'Frequency response',
    x: frequencies,
    y,
    height: 240,
    draw: pen => [
      pen.area('under a',
        [[frequencies.from, y.from], ...pointsOf(smooth), [frequencies.to, y.from]]),
      pen.line('others', pointsOf(fine)),
      pen.line('a', pointsOf(smooth)),
    ],
    read: hz => [hertz(hz), `Smoothed  ${gainText(pointAt(smooth, hz))}`,
      `In detail  ${gainText(pointAt(fine, hz))}`],
  });
}

// An IR's bands are weighed so that a flat response is even, whatever their widths.
function unpackSpectrogram(y) {
  const {rows, cells} = report.plots.spectra;
  const levels = unpackFloats(cells).map(powerDb);
  const least = 3 * y.from / (2 ** (1 / 24) - 2 ** (-1 / 24));
  const widthDb = at => powerDb(Math.max(y.valueAt(at % rows / (rows - 1)), least));
  const weighed = findings.ir ? levels.map((db, at) => db - widthDb(at)) : levels;
  const offset = findings.ir ? largest(weighed) : 0;
  return Array.from({length: levels.length / rows},
    (_, column) => weighed.slice(column * rows, (column + 1) * rows).map(db => db - offset));
}

export function showSpectrogram() {
  const {spectra} = report.plots;
  const y = logAxis('Frequency (Hz)', spectra.low_hz, spectra.high_hz);
  const columns = unpackSpectrogram(y);
  const x = timeAxis(0, columns.length * spectra.column_frames / findings.rate);
  const bounds = levelBounds(largest(columns.map(largest)), SPECTROGRAM_RANGE_DB);
  const unit = findings.ir ? 'dB' : 'dBFS';
  addPlot(byId('spectrogram'), {
    title: 'Spectrogram',
    x,
    y,
    height: 260,
    image: paint(columns, EMBER, bounds),
    read: (seconds, hz) => [duration(seconds), hertz(hz),
      decibels(valueNear(valueNear(columns, x.place(seconds)), y.place(hz)), unit)],
  });
  byId('spectrogram').append(colourScale(EMBER, bounds, unit));
}

export function showWaveform(channel) {
  const impulse = unpackImpulse(report.plots.channels[channel].impulse);
  if (largest(impulse.high) === 0 && smallest(impulse.low) === 0) {
    byId('waveform').append(html('p', 'note empty', 'This channel is silent.'));
  } else {
    plotImpulse(byId('waveform'), 'Waveform', 'a', impulse);
  }
}
