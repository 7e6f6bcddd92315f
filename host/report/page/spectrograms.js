// The three spectrograms. A and B share a colour scale, and the difference has another.
import {
  FLOOR_DB, SOUNDS, clamp, findings, largest, powerDb, report, unpackFloats,
} from './data.js';
import {byId, html, legend} from './dom.js';
import {decibels, fixed, hertz, moment} from './format.js';
import {addPlot, valueNear} from './plot.js';
import {levelBounds, timeAxis} from './scale.js';
import {frequencyAxis} from './spectrum.js';

// Lightness rises steadily through each, so that they read without colour too.
const EMBER = [[8, 9, 20], [40, 24, 96], [122, 36, 130], [208, 66, 96], [250, 148, 66],
  [255, 242, 190]];
const LAGOON = [[8, 9, 20], [16, 42, 84], [14, 94, 124], [22, 152, 142], [104, 212, 160],
  [236, 252, 212]];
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

function paint(columns, colours, [bottom, top]) {
  const canvas = html('canvas', '');
  const [width, height] = [columns.length, report.spectra.rows];
  const image = new ImageData(width, height);
  image.data.fill(255);
  columns.forEach((levels, column) => levels.forEach((db, row) => {
    const place = clamp((db - bottom) / (top - bottom), 0, 1) * (colours.length - 1);
    const below = Math.min(Math.floor(place), colours.length - 2);
    const pixel = 4 * ((height - 1 - row) * width + column);
    for (let part = 0; part < 3; part++) {
      const from = colours[below][part];
      image.data[pixel + part] = from + (place - below) * (colours[below + 1][part] - from);
    }
  }));
  Object.assign(canvas, {width, height});
  canvas.getContext('2d').putImageData(image, 0, 0);
  return canvas;
}

function colourScale(colours, [bottom, top]) {
  const bar = html('i', '');
  bar.style.background = `linear-gradient(90deg, ${colours.map(rgb => `rgb(${rgb})`)})`;
  const labels = [bottom, (bottom + top) / 2, top].map(db => `${fixed(db, 0)} dBFS`);
  return html('div', 'colours', bar, html('p', '', ...labels.map(text => html('span', '', text))));
}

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
