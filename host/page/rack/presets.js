// Loading and saving presets, the setlist, and undo.

import {chooseFile} from './chooser.js';
import {byId, html} from './dom.js';
import {command, latest, on, request} from './socket.js';
import {button, icon, press, write} from './widgets.js';

async function save(replace) {
  const reply = await request('save', {name: byId('save-name').value.trim(), replace});
  if (reply.ok) byId('saver').close();
  showRefusal(reply);
}

function showRefusal({error = '', exists = false}) {
  byId('save-error').textContent = error ?? '';
  byId('save-replace').hidden = !exists;
}

function askToSave() {
  showRefusal({});
  byId('save-name').value = latest.status.preset ?? '';
  byId('saver').showModal();
  byId('save-name').select();
}

function showSetlist({setlist, setlist_index: playing}) {
  const list = byId('setlist');
  if (list.children.length !== setlist.length) {
    list.replaceChildren(...setlist.map((_, index) => button('',
      () => command('select', {index}), html('small', '', index), new Text())));
  }
  list.hidden = !setlist.length;
  [...list.children].forEach((entry, index) => {
    write(entry.lastChild, setlist[index]);
    press(entry, index === playing);
  });
}

// Fields keep their own undo, and a dialog its own keys.
function onKey(event) {
  const id = {z: event.shiftKey ? 'redo' : 'undo', s: 'save'}[event.key.toLowerCase()];
  if (!id || !(event.ctrlKey || event.metaKey) || event.target.closest('input, dialog')) return;
  event.preventDefault();
  byId(id).click();
}

export function startPresets() {
  byId('presets').onclick = async () => {
    const preset = await chooseFile('preset');
    if (preset) command('load', preset);
  };
  byId('save').onclick = askToSave;
  byId('save-name').oninput = () => showRefusal({});
  byId('save-cancel').onclick = () => byId('saver').close();
  byId('save-replace').onclick = () => save(true);
  byId('save-form').onsubmit = event => {
    event.preventDefault();
    save(false);
  };
  for (const action of ['undo', 'redo']) {
    byId(action).append(icon(action));
    byId(action).onclick = () => latest.status[`can_${action}`] && command(action);
  }
  document.addEventListener('keydown', onKey);
  on('status', status => {
    const name = status.preset ?? 'No preset';
    write(byId('preset'), name);
    document.title = `${name} · warpfx live`;
    byId('edited').hidden = !status.edited;
    byId('undo').setAttribute('aria-disabled', !status.can_undo);
    byId('redo').setAttribute('aria-disabled', !status.can_redo);
    write(byId('last-change'), status.last_change);
    showSetlist(status);
  });
}
