// MIDI learn: while it is on, the control that is picked takes the next controller that moves.

import {byId} from './dom.js';
import {command, latest, on} from './socket.js';
import {button, press, write} from './widgets.js';

let picking = false;

function setPicking(wanted) {
  picking = wanted;
  document.body.classList.toggle('picking', picking);
  press(byId('learn'), picking);
}

// The controller of a key, which covers its control while one is being picked.
export function midiBadge({key, label}) {
  const badge = button('midi', () => {
    command(key in latest.status.midi.map ? 'forget' : 'learn', {key});
  });
  Object.assign(badge.dataset, {key, label});
  showBadge(badge);
  return badge;
}

function showBadge(badge) {
  const {key, label} = badge.dataset, midi = latest.status?.midi;
  const controller = midi?.map[key], waits = midi?.learning === key;
  write(badge, waits ? 'move it' : controller ?? '');
  badge.classList.toggle('waits', waits);
  badge.tabIndex = picking ? 0 : -1;
  badge.setAttribute('aria-label',
    controller ? `Forget ${controller} for ${label}` : `Learn a controller for ${label}`);
}

const showBadges = () => document.querySelectorAll('.midi').forEach(showBadge);

export function startLearning() {
  byId('learn').onclick = () => {
    setPicking(!picking);
    if (!picking && latest.status.midi.learning) command('learn', {key: null});
    showBadges();
  };
  on('status', ({midi}) => {
    byId('learn').disabled = !midi;
    byId('learn').title = !midi ? 'Start warpfx with --midi'
      : midi.connected ? 'Pick a control, and move a controller' : 'No controller is connected';
    showBadges();
  });
}
