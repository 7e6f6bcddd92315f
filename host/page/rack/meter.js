// Peak meters.

import {byId, html, setAttributes} from './dom.js';
import {on} from './socket.js';
import {formatNumber} from './taper.js';
import {clamp, write} from './widgets.js';

const FLOOR_DB = -60, FALL_DB = 1.2, HOLD_UPDATES = 30;

export class Meter {
  constructor(name) {
    this.element = html('div', 'meter', html('i', ''));
    setAttributes(this.element, {
      role: 'meter', 'aria-label': name, 'aria-valuemin': FLOOR_DB, 'aria-valuemax': 0,
      'aria-valuenow': FLOOR_DB,
    });
    this.db = this.held = FLOOR_DB;
    this.age = 0;
  }

  show(peak) {
    this.db = Math.max(peak, this.db - FALL_DB, FLOOR_DB);
    if (this.db >= this.held || ++this.age > HOLD_UPDATES) {
      this.held = this.db;
      this.age = 0;
    }
    this.element.style.setProperty('--level', `${100 * clamp(1 - this.db / FLOOR_DB)}%`);
    this.element.classList.toggle('clips', this.held >= 0);
    this.element.setAttribute('aria-valuenow', Math.round(Math.min(this.held, 0)));
  }
}

function startTerminal(id, name, field) {
  const bars = html('div', 'bars'), peak = html('span', 'peak');
  let meters = [];
  byId(id).append(html('b', '', name), bars, peak);
  on('meters', message => {
    const peaks = message[field];
    if (peaks.length !== meters.length) {
      meters = peaks.map((_, i) => new Meter(`${name} ${i + 1}`));
      bars.replaceChildren(...meters.map(meter => meter.element));
    }
    meters.forEach((meter, i) => meter.show(peaks[i]));
    const held = Math.max(FLOOR_DB, ...meters.map(meter => meter.held));
    write(peak, held > FLOOR_DB ? formatNumber(held, 'dB').replace(' dB', '') : '−∞');
  });
}

export function startMeters() {
  startTerminal('input', 'In', 'in');
  startTerminal('output', 'Out', 'out');
}
