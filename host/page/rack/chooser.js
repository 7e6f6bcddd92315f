// One dialog for choosing from a list: an effect, a file or a preset.

import {byId, html} from './dom.js';
import {notify} from './notices.js';
import {command, latest, on} from './socket.js';
import {button} from './widgets.js';

const MOST_SHOWN = 300;
const TITLES = {ir: 'an impulse response', model: 'an amp model', preset: 'a preset'};

// Each item has a name, and may have a summary. It gives null if none is chosen.
export function choose(title, items, ifEmpty = '') {
  const dialog = byId('chooser'), filter = byId('filter'), list = byId('choices');
  return new Promise(resolve => {
    const row = item => html('li', '', button('', () => {
      dialog.close();
      resolve(item);
    }, html('b', '', item.name), html('span', 'note', item.summary ?? '')));
    filter.oninput = () => {
      const words = filter.value.toLowerCase().split(' ');
      const has = text => words.every(word => text.toLowerCase().includes(word));
      const named = items.filter(item => has(item.name));
      const found = [...named, ...items.filter(item => !has(item.name) && has(item.summary ?? ''))];
      list.replaceChildren(...found.slice(0, MOST_SHOWN).map(row));
      byId('no-choices').textContent = !items.length ? ifEmpty
        : !found.length ? 'Nothing matches.'
          : found.length > MOST_SHOWN ? `Search for the other ${found.length - MOST_SHOWN}.` : '';
    };
    dialog.onkeydown = event => {
      const stops = [filter, ...list.querySelectorAll('button')];
      const at = stops.indexOf(event.target), step = {ArrowDown: 1, ArrowUp: -1}[event.key];
      if (step) stops[at + step]?.focus();
      else if (event.key === 'Enter' && at === 0) stops[1]?.click();
      else return;
      event.preventDefault();
    };
    // The event comes late, when the next list may be open already.
    dialog.onclose = () => dialog.open || resolve(null);
    byId('chooser-title').textContent = title;
    filter.value = '';
    filter.oninput();
    dialog.showModal();
  });
}

let onScanned = () => {};
on('plugins', ({plugins}) => onScanned(plugins));

// Gives {plugin} with the id of an installed plugin, or null.
export async function choosePlugin() {
  if (!(await command('scan')).ok) return null;
  notify('Looking for plugins…', 'note');
  const plugins = await new Promise(resolve => onScanned = resolve);
  const chosen = await choose('Add a plugin', plugins.map(({id, name, maker, format}) =>
    ({id, name, summary: [maker, format].filter(Boolean).join(' · ')})),
  'No plugin was found. "warpfx list plugins" shows why.');
  return chosen && {plugin: chosen.id};
}

// Gives {path} for a file of the library, {text} for one of the words, or null.
export async function chooseFile(kind, words = []) {
  const files = latest.catalog.library.filter(
    each => each.kind === kind || (kind === 'other' && each.kind !== 'preset'));
  const chosen = await choose(`Choose ${TITLES[kind] ?? 'a file'}`,
    [...words.map(name => ({name})), ...files],
    'The library has no such file. Start warpfx with --library and the folder that has them.');
  return chosen && ('path' in chosen ? {path: chosen.path} : {text: chosen.name});
}
