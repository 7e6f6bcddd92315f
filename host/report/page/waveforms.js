// The three waveforms, on one time axis.
import {
  FLOOR_DB, SOUNDS, levelDb, peakOf, powerDb, report, totalSeconds, unpackEnvelope,
} from './data.js';
import {byId, legend} from './dom.js';
import {decibels, moment, rounded} from './format.js';
import {addPlot, valueNear} from './plot.js';
import {linearAxis, timeAxis} from './scale.js';

export const envelopePeak = ({low, high}) => Math.max(peakOf(low), peakOf(high));

export function amplitudeAxis(peak) {
  const exact = levelDb(peak) > FLOOR_DB ? peak : 1;
  const digit = 10 ** Math.floor(Math.log10(exact));
  const reach = Math.ceil(exact / digit) * digit;
  return {
    ...linearAxis('Amplitude (FS)', -reach, reach),
    ticks: () => [-reach, 0, reach].map(value => ({value, label: rounded(value)})),
  };
}

export function drawEnvelope(pen, id, {startSeconds, slotSeconds, low, high, power}) {
  const edge = values => Array.from(values).flatMap((value, slot) => [
    [startSeconds + slot * slotSeconds, value],
    [startSeconds + (slot + 1) * slotSeconds, value],
  ]);
  const band = (className, lower, upper) =>
    pen.area(className, [...edge(upper), ...edge(lower).reverse()]);
  const rms = power.map(Math.sqrt);
  return [
    band(`peaks ${id}`, low, high),
    band(`rms ${id}`, rms.map((value, slot) => Math.max(-value, low[slot])),
      rms.map((value, slot) => Math.min(value, high[slot]))),
  ];
}

export function showWaveforms() {
  const envelopes = unpackEnvelope(report.waveform);
  const peaks = envelopes.map(envelopePeak);
  SOUNDS.forEach(({id, name}, index) => {
    const envelope = envelopes[index];
    const isDifference = id === 'difference';
    const peakDb = levelDb(peaks[index]);
    const note = peakDb > FLOOR_DB ? `peak ${decibels(peakDb, 'dBFS')}` : 'silent';
    byId('waveforms').append(legend([{id, name, note}]));
    addPlot(byId('waveforms'), {
      title: `Waveform of ${name}`,
      x: timeAxis(0, totalSeconds),
      y: amplitudeAxis(isDifference ? peaks[index] : Math.max(peaks[0], peaks[1])),
      height: 88,
      bare: !isDifference,
      draw: pen => drawEnvelope(pen, id, envelope),
      read(seconds) {
        const share = seconds / (envelope.slotSeconds * envelope.power.length);
        const peak = Math.max(-valueNear(envelope.low, share), valueNear(envelope.high, share));
        return [moment(seconds), `Peak  ${decibels(levelDb(peak), 'dBFS')}`,
          `RMS  ${decibels(powerDb(valueNear(envelope.power, share)), 'dBFS')}`];
      },
    });
  });
}
