// The spectra of the input and the output.

import {label, placeOf, shade, stroke, surfaceOf} from './canvas.js';
import {byId} from './dom.js';
import {on} from './socket.js';
import {clamp} from './widgets.js';

const FLOOR_DB = -100, RISE = 0.7, FALL = 0.2;
const FREQUENCIES = [50, 100, 200, 500, 1000, 2000, 5000, 10000];
const LEFT = 30, TOP = 6, FOOT = 20;

const follow = (shown, measured) => measured.map((db, i) => {
  const before = shown[i] ?? db;
  return before + (db - before) * (db > before ? RISE : FALL);
});

function draw(input, output) {
  const {pen, width, height, colour} = surfaceOf(byId('spectrum'));
  const base = height - FOOT;
  const xOf = place => LEFT + place * (width - LEFT);
  const yOf = db => TOP + clamp(db / FLOOR_DB) * (base - TOP);
  for (let db = 0; db >= FLOOR_DB; db -= 20) {
    const y = Math.round(yOf(db)) + 0.5;
    stroke(pen, [[LEFT, y], [width, y]], colour('rule'));
    if (db > FLOOR_DB) label(pen, db ? `−${-db}` : '0', LEFT - 6, y + 4, colour('soft'), 'right');
  }
  for (const hz of FREQUENCIES) {
    const x = Math.round(xOf(placeOf(hz))) + 0.5;
    stroke(pen, [[x, TOP], [x, base]], colour('rule'));
    label(pen, hz < 1000 ? hz : `${hz / 1000}k`, x, height - 4, colour('soft'), 'center');
  }
  const pointsOf = levels => levels.map((db, i) => [xOf(i / (levels.length - 1)), yOf(db)]);
  stroke(pen, pointsOf(input), colour('b'), 1.25);
  shade(pen, pointsOf(output), base, colour('a'), 0.4);
  stroke(pen, pointsOf(output), colour('a'), 1.75);
}

export function startSpectrum() {
  let input = [], output = [];
  on('meters', ({spectrum}) => {
    input = follow(input, spectrum.in);
    output = follow(output, spectrum.out);
    if (!document.hidden) draw(input, output);
  });
}
