// How a knob's position, from 0 to 1, stands for a parameter's number, and how that is written.

import {clamp} from './widgets.js';

// The precision of a drag: three digits, or tenths of a decibel.
function round(param, number) {
  if (param.type === 'integer') return Math.round(number);
  if (param.unit === 'dB') return Math.round(number * 10) / 10;
  return Math.abs(number) < (param.max - param.min) * 1e-7 ? 0 : Number(number.toPrecision(3));
}

export function taperOf(param) {
  const [low, high] = param.knob_range;
  const logarithmic = param.curve === 'log' && low > 0;
  const power = low === 0 && high >= 500 && /^m?s$/.test(param.unit) ? 3 : 1;
  const positionOf = number => logarithmic
    ? Math.log(clamp(number, low, high) / low) / Math.log(high / low)
    : clamp((number - low) / (high - low)) ** (1 / power);
  const numberAt = position => clamp(round(param, logarithmic
    ? low * (high / low) ** position
    : low + (high - low) * position ** power), low, high);
  // The arc of a boost or cut grows from its middle.
  return {low, high, positionOf, numberAt, origin: low === -high ? 0.5 : 0};
}

export function formatNumber(number, unit = '') {
  if (unit === 'Hz' && number >= 1000) return formatNumber(number / 1000, 'kHz');
  if (unit === 'ms' && number >= 1000) return formatNumber(number / 1000, 's');
  const digits = unit === 'dB' ? number.toFixed(1)
    : Math.abs(number) >= 1000 ? number.toFixed(0) : String(Number(number.toPrecision(3)));
  return `${digits.replace(/^-(0\.0)$/, '$1').replace('-', '−')} ${unit}`.trim();
}

export const formatValue = (param, {number, text}) =>
  number === null ? text : formatNumber(number, param.unit);
