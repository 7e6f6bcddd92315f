// Axes. Each has a title, places a value from 0 to 1 and back, and chooses its ticks.
import {FLOOR_DB} from './data.js';
import {rounded} from './format.js';

// The least of 1, 2, 5, 10, 20 and so on that is at least this.
function roundStep(least) {
  const decade = 10 ** Math.floor(Math.log10(least));
  return decade * [1, 2, 5, 10].find(factor => factor * decade >= least * (1 - 1e-9));
}

export function linearAxis(title, from, to, unit = 1) {
  return {
    title, from, to,
    place: value => (value - from) / (to - from),
    valueAt: share => from + share * (to - from),
    ticks(most) {
      const step = roundStep((to - from) / unit / most);
      const ticks = [];
      for (let n = Math.ceil(from / unit / step - 1e-9); n <= to / unit / step + 1e-9; n++) {
        ticks.push({value: n * step * unit, label: rounded(n * step, 8)});
      }
      return ticks;
    },
  };
}

export function logAxis(title, from, to) {
  const decades = Math.log10(to / from);
  const label = value => (value < 1000 ? rounded(value) : `${rounded(value / 1000)}k`);
  return {
    title, from, to,
    place: value => Math.log10(value / from) / decades,
    valueAt: share => from * 10 ** (share * decades),
    ticks(most) {
      const ticks = [];
      for (let power = Math.floor(Math.log10(from)); 10 ** power <= to; power++) {
        for (const factor of most >= 2.5 * decades ? [1, 2, 5] : [1]) {
          const value = factor * 10 ** power;
          if (value >= from && value <= to) ticks.push({value, label: label(value)});
        }
      }
      return ticks;
    },
  };
}

export function timeAxis(from, to, name = 'Time') {
  if (to - from > 300) return linearAxis(`${name} (min)`, from, to, 60);
  return to < 1 ? linearAxis(`${name} (ms)`, from, to, 1e-3) : linearAxis(`${name} (s)`, from, to);
}

// Round bounds that hold `peakDb` and at least `rangeDb` under it, but nothing under the floor.
export function levelBounds(peakDb, rangeDb) {
  const top = peakDb > FLOOR_DB ? Math.ceil(peakDb / 10) * 10 : 0;
  const bottom = Math.max(top - Math.ceil(rangeDb / 10) * 10, FLOOR_DB);
  return [bottom, top];
}
