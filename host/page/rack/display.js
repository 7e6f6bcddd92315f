// An effect's window: its response if it has one, or else its level and gain reduction over time.

import {History, label, placeOf, shade, stroke, surfaceOf} from './canvas.js';
import {html, setAttributes} from './dom.js';
import {Meter} from './meter.js';
import {latest} from './socket.js';
import {formatNumber} from './taper.js';
import {clamp} from './widgets.js';

const KEPT = 100, LEVEL_RANGE_DB = 60, REDUCTION_RANGE_DB = 24;

function drawCurve({pen, width, height, colour}, db) {
  const top = Math.max(12, Math.ceil(Math.max(...db) / 6) * 6 + 3);
  const bottom = Math.min(...db) > -12 ? -top : Math.min(-30, top - 48);
  const yOf = level => clamp((top - level) / (top - bottom), 0, 1.1) * height;
  for (const [hz, name] of [[100, '100'], [1000, '1k'], [10000, '10k']]) {
    const x = Math.round(placeOf(hz) * width) + 0.5;
    stroke(pen, [[x, 0], [x, height]], colour('rule'));
    label(pen, name, x - 4, height - 5, colour('soft'), 'right');
  }
  stroke(pen, [[0, yOf(0)], [width, yOf(0)]], colour('rule'));
  const points = db.map((level, i) => [i / (db.length - 1) * width, yOf(level)]);
  shade(pen, points, height, colour('tint'), 0.3);
  stroke(pen, points, colour('tint'), 1.75);
}

export class Display {
  constructor(id) {
    this.id = id;
    this.canvas = html('canvas', '');
    setAttributes(this.canvas, {role: 'img', 'aria-label': `The level of ${id}`});
    this.meter = new Meter(`${id} output`);
    this.element = html('div', 'display', this.canvas, this.meter.element);
    this.levels = new History();
    this.reductions = new History();
  }

  add({out, reduction} = {out: -120}) {
    this.meter.show(out);
    this.levels.add(out, KEPT);
    if (reduction !== undefined) this.reductions.add(reduction, KEPT);
    const surface = surfaceOf(this.canvas), curve = latest.curves.get(this.id);
    if (curve) drawCurve(surface, curve);
    else this.drawLevels(surface);
    const what = curve ? 'response' : this.reductions.length ? 'gain reduction' : 'level';
    this.canvas.setAttribute('aria-label', `The ${what} of ${this.id}`);
  }

  drawLevels({pen, width, height, colour}) {
    const levels = this.levels.points(KEPT, 0, width,
      db => (0.08 + clamp(-db / LEVEL_RANGE_DB)) * height);
    shade(pen, levels, height, colour('tint'), 0.45);
    if (!this.reductions.length) {
      stroke(pen, levels, colour('tint'), 1.25);
      return;
    }
    const reductions = this.reductions.points(KEPT, 0, width,
      db => 1 + clamp(db / REDUCTION_RANGE_DB) * height);
    stroke(pen, reductions, colour('late'), 1.5);
    const recent = Math.max(...this.reductions.slice(-10));
    label(pen, `${formatNumber(recent, 'dB')} reduction`, 8, height - 7, colour('ink'));
  }
}
