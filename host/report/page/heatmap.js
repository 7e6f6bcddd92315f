// Levels as colours.
import {clamp} from './data.js';
import {html} from './dom.js';
import {fixed} from './format.js';

// Lightness rises steadily through each, so that they read without colour too.
export const EMBER = [[8, 9, 20], [40, 24, 96], [122, 36, 130], [208, 66, 96], [250, 148, 66],
  [255, 242, 190]];
export const LAGOON = [[8, 9, 20], [16, 42, 84], [14, 94, 124], [22, 152, 142], [104, 212, 160],
  [236, 252, 212]];

// Each column has its levels from the bottom up.
export function paint(columns, colours, [bottom, top]) {
  const canvas = html('canvas', '');
  const [width, height] = [columns.length, columns[0].length];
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

export function colourScale(colours, [bottom, top], unit = 'dBFS') {
  const bar = html('i', '');
  bar.style.background = `linear-gradient(90deg, ${colours.map(rgb => `rgb(${rgb})`)})`;
  const labels = [bottom, (bottom + top) / 2, top].map(db => `${fixed(db, 0)} ${unit}`);
  return html('div', 'colours', bar, html('p', '', ...labels.map(text => html('span', '', text))));
}
