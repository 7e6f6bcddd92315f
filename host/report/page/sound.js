// Fills the page of a sound file, and again for each channel that is chosen.
import {findings} from './data.js';
import {byId, html} from './dom.js';
import {showFigures, showSubject} from './levels.js';
import {showDecays, showOctaves} from './octaves.js';
import {showResponse, showSpectrogram, showWaveform} from './signal.js';

const channelButtons = Array.from({length: findings.channels},
  (_, channel) => html('button', 'a', channel + 1));

function showChannel(channel) {
  const acoustics = findings.ir?.[channel];
  channelButtons.forEach((button, at) => button.setAttribute('aria-pressed', at === channel));
  for (const host of document.querySelectorAll('[data-by-channel]')) host.replaceChildren();
  for (const part of document.querySelectorAll('.of-ir')) part.hidden = !acoustics;
  showFigures(acoustics);
  showWaveform(channel);
  if (!acoustics) return;
  showOctaves(acoustics);
  showDecays(acoustics, channel);
  showResponse(channel);
}

channelButtons.forEach((button, at) => button.addEventListener('click', () => showChannel(at)));
byId('channel-switch').append(html('span', 'note', 'Channel'), ...channelButtons);
byId('channel-switch').hidden = findings.channels === 1;
showSubject();
showSpectrogram();
showChannel(findings.ir ? findings.ir.findIndex(Boolean) : 0);
