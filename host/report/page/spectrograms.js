// The three spectrograms. A and B share a colour scale, and the difference has another.
import {FLOOR_DB, SOUNDS, findings, largest, powerDb, report, unpackFloats} from './data.js';
import {byId, html, legend} from './dom.js';
import {decibels, hertz, moment} from './format.js';
import {EMBER, LAGOON, colourScale, paint} from './heatmap.js';
import {addPlot, valueNear} from './plot.js';
import {levelBounds, timeAxis} from './scale.js';
import {frequencyAxis} from './spectrum.js';

const SOUND_RANGE_DB = 100;
const DIFFERENCE_RANGE_DB = 60;

// For each sound, columns of levels from the lowest band up.
function unpackColumns() {
  const {rows, cells} = report.spectra;
  const levels = unpackFloats(cells).map(powerDb);
  const sounds = SOUNDS.map(() => []);
  for (let at = 0; at < levels.length / rows; at++) {
    sounds[at % SOUNDS.length].push(levels.subarray(at * rows, (at + 1) * rows));
  }
  return sounds;
}

// A column is narrower than a pixel, so one click in an hour would fade from sight.
const widenPeaks = columns => columns.map((levels, at) => {
  const [before, after] = [columns[at - 1] || levels, columns[at + 1] || levels];
  return levels.map((db, row) => Math.max(before[row], db, after[row]));
});

export function showSpectrograms() {
  const sounds = unpackColumns();
  const peaks = sounds.map(columns => largest(columns.map(largest)));
  const columnsSeconds = sounds[0].length * report.spectra.column_frames / findings.rate;
  const x = timeAxis(0, columnsSeconds);
  SOUNDS.forEach(({id, name}, index) => {
    const [colours, bounds] = id === 'difference' ?
      [LAGOON, levelBounds(peaks[index], DIFFERENCE_RANGE_DB)] :
      [EMBER, levelBounds(Math.max(peaks[0], peaks[1]), SOUND_RANGE_DB)];
    const note = peaks[index] > FLOOR_DB ? `up to ${decibels(peaks[index], 'dBFS')}` : 'silent';
    const panel = html('div', '', legend([{id, name, note}]));
    byId('spectrograms').append(panel);
    addPlot(panel, {
      title: `Spectrogram of ${name}`,
      x,
      y: frequencyAxis,
      height: 208,
      image: paint(id === 'difference' ? widenPeaks(sounds[index]) : sounds[index],
        colours, bounds),
      read(seconds, hz) {
        const db = valueNear(valueNear(sounds[index], x.place(seconds)), frequencyAxis.place(hz));
        return [moment(seconds), hertz(hz), decibels(db, 'dBFS')];
      },
    });
    panel.append(colourScale(colours, bounds));
  });
}
