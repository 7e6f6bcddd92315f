// Tempo, bypass, recording and comparing.

import {byId, html} from './dom.js';
import {command, latest, on} from './socket.js';
import {formatNumber} from './taper.js';
import {button, press, write} from './widgets.js';

const clock = seconds =>
  `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, '0')}`;

function showTempo() {
  if (document.activeElement !== byId('tempo'))
    byId('tempo').value = Number(latest.status.tempo.toFixed(1));
}

function showComparison({compare, gpu, backend, preset}) {
  const onGpu = backend === 'cuda' || backend === 'opencl', fixed = compare?.what === 'sides';
  const saved = byId('compare-saved'), other = byId('compare-backend');
  saved.disabled = fixed || preset === null;
  saved.title = 'Hear the edit beside the saved preset, at one loudness';
  other.disabled = fixed || gpu === null;
  other.title = gpu === null ? 'There is no GPU' : `Hear the CPU beside ${gpu}, at one loudness`;
  write(other, onGpu ? 'CPU' : 'GPU');
  press(saved, compare?.what === 'saved');
  press(other, compare?.what === 'backend');
  byId('sides').hidden = !compare;
  compare?.names.forEach((name, side) => {
    const element = byId('sides').children[side];
    write(element.firstChild, name);
    write(element.lastChild, compare.matched ? formatNumber(compare.gains_db[side], 'dB') : '…');
    press(element, compare.heard === side);
  });
}

export function startTransport() {
  byId('bypass').onclick = () => command('bypass', {on: !latest.status.bypassed});
  byId('record').onclick = () => command('record', {on: !latest.status.recording});
  byId('tempo').onchange = ({target}) => command('tempo', {bpm: Number(target.value)});
  byId('tempo').onblur = showTempo;
  for (const what of ['saved', 'backend']) {
    byId(`compare-${what}`).onclick =
      () => command('compare', {what: latest.status.compare?.what === what ? null : what});
  }
  byId('sides').append(...['a', 'b'].map((name, side) =>
    button(name, () => command('hear', {side}), html('span', ''), html('small', ''))));

  on('status', status => {
    showTempo();
    press(byId('bypass'), status.bypassed);
    press(byId('record'), status.recording);
    byId('record').title = status.recording?.file ?? '';
    showComparison(status);
  });
  on('meters', ({recorded_seconds: seconds}) =>
    write(byId('record'), seconds === null ? 'Record' : `Stop ${clock(seconds)}`));
}
