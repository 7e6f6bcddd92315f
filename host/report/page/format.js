// Numbers as text.
import {FLOOR_DB} from './data.js';

const withMinus = text => text.replace(/-/g, '−');

export const fixed = (value, places) => withMinus(Number(value.toFixed(places)).toFixed(places));
export const signed = (value, places) =>
  (Number(value.toFixed(places)) > 0 ? '+' : '') + fixed(value, places);
export const counted = (count, noun) =>
  `${count.toLocaleString('en')} ${noun}${Math.abs(count) === 1 ? '' : 's'}`;

// At most so many significant digits.
export function rounded(value, digits = 3) {
  const near = Number(value.toPrecision(digits));
  return withMinus(near !== 0 && Math.abs(near) < 1e-3 ? near.toExponential() : String(near));
}

export const decibels = (db, unit = 'dB') => (db > FLOOR_DB ? `${fixed(db, 1)} ${unit}` : 'none');
export const gainText = (db, places = 1) => (db > FLOOR_DB ? `${signed(db, places)} dB` : 'silent');
export const hertz = hz => (hz < 1000 ? `${rounded(hz)} Hz` : `${rounded(hz / 1000)} kHz`);

export function duration(seconds) {
  if (seconds === 0 || seconds >= 0.9995) return `${rounded(seconds)} s`;
  return seconds >= 0.9995e-3 ? `${rounded(seconds * 1e3)} ms` : `${rounded(seconds * 1e6)} µs`;
}

// A time in the input, as a player would show it.
export function moment(seconds) {
  const hundredths = Math.round(seconds * 100);
  const rest = (hundredths % 6000 / 100).toFixed(2).padStart(5, '0');
  return `${Math.floor(hundredths / 6000)}:${rest}`;
}

export const extent = seconds => (seconds < 60 ? duration(seconds) : `${moment(seconds)} min`);
