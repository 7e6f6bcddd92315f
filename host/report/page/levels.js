// The headline and the main figures of a sound file.
import {findings} from './data.js';
import {byId, figure, html} from './dom.js';
import {counted, decibels, duration, extent, fixed, gainText, rounded} from './format.js';
import {isReliable} from './octaves.js';

const MIDDLE_HZ = [500, 1000];
const loudness = findings.lufs === null ? 'none' : decibels(findings.lufs, 'LUFS');

// ISO 3382's single number: the mean of two octaves.
function middle(acoustics, key) {
  const bands = acoustics.octaves.filter(({hz}) => MIDDLE_HZ.includes(hz));
  if (bands.length < MIDDLE_HZ.length || bands.some(band => band[key] === null)) return null;
  const value = bands.reduce((sum, band) => sum + band[key], 0) / bands.length;
  return {value, reliable: bands.every(band => isReliable(band, key))};
}

function middleFigure(acoustics, name, key, format) {
  const mean = middle(acoustics, key);
  if (!mean) return figure(name, 'none', 'too short, or too noisy');
  return figure(name, format(mean.value), mean.reliable ? 'at 500 Hz and 1 kHz' : 'unreliable');
}

const keyOf = name => `${name.toLowerCase()}_seconds`;

// T20 stands in where the noise is too near for T30.
const reverberationName = acoustics =>
  ['T30', 'T20'].find(name => middle(acoustics, keyOf(name))?.reliable) ?? 'T30';

function verdict(acoustics) {
  if (!findings.ir) {
    const peak = `true peak of ${decibels(findings.true_peak_db, 'dBTP')}.`;
    return findings.lufs === null ? `The sound has a ${peak}` :
      `The loudness is ${loudness}, with a ${peak}`;
  }
  if (!acoustics) return 'This channel is silent.';
  const time = middle(acoustics, keyOf(reverberationName(acoustics)));
  return time?.reliable ? `Sound takes ${duration(time.value)} to die away.` :
    'The decay is too short, or too near the noise, for a reverberation time.';
}

export function showFigures(acoustics) {
  byId('verdict').textContent = verdict(acoustics);
  const name = acoustics && reverberationName(acoustics);
  byId('figures').replaceChildren(...acoustics ? [
    middleFigure(acoustics, `Reverberation, ${name}`, keyOf(name), duration),
    middleFigure(acoustics, 'Early decay, EDT', 'edt_seconds', duration),
    middleFigure(acoustics, 'Clarity, C80', 'c80_db', gainText),
    figure('Onset', duration(acoustics.onset_seconds), counted(acoustics.onset_frame, 'frame')),
    figure('Gain', gainText(acoustics.gain_db), 'for white noise'),
    figure('Signal to noise', `${fixed(acoustics.snr_db, 0)} dB`, 'from the peak'),
  ] : [
    figure('Loudness', loudness, 'integrated'),
    figure('True peak', decibels(findings.true_peak_db, 'dBTP'), 'between the samples too'),
    figure('Peak', decibels(findings.peak_db, 'dBFS'), 'of the samples'),
  ]);
  byId('figures').classList.toggle('few', !acoustics);
}

export function showSubject() {
  document.title = `${findings.path} · warpfx`;
  byId('command').textContent = 'info';
  byId('format').textContent = [counted(findings.channels, 'channel'),
    `${rounded(findings.rate / 1000, 6)} kHz`, extent(findings.duration_seconds)].join(' · ');
  byId('name').append(html('bdi', '', findings.path));
  const levels = [`peak ${decibels(findings.peak_db, 'dBFS')}`,
    `true peak ${decibels(findings.true_peak_db, 'dBTP')}`,
    ...findings.lufs === null ? [] : [loudness]];
  byId('levels').textContent =
    [`${findings.container}, ${findings.encoding}`, ...findings.ir ? levels : []].join(' · ');
}
