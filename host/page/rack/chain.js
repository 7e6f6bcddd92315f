// The row of modules, and adding to it and reordering it.

import {choose, chooseFile, choosePlugin} from './chooser.js';
import {byId, html} from './dom.js';
import {Module} from './module.js';
import {command, latest, on} from './socket.js';
import {arrange, iconButton} from './widgets.js';

let modules = new Map(); // by id
let dragged = null, toFocus = null;

// Every place to which an effect could move, in the order of the chain, and which one is its own.
function placesFor(id) {
  const places = [];
  let own = -1;
  const visit = (entries, parent) => {
    let index = 0;
    for (const entry of entries) {
      if (entry.id === id) {
        own = places.length;
        continue;
      }
      places.push({parent, index: index++, before: entry.id});
      if (entry.entries) visit(entry.entries, entry.id);
    }
    places.push({parent, index});
  };
  visit(latest.chain.entries, null);
  return {places, own};
}

const moveTo = (id, place) =>
  place && command('move', {id, parent: place.parent, index: place.index});

function step(id, by) {
  const {places, own} = placesFor(id);
  moveTo(id, places[own + by]);
}

// `pick` takes the places and a drag event, and gives the place that a drop would mean.
function acceptDrops(element, pick) {
  element.ondragover = event => {
    if (!dragged || !pick(placesFor(dragged), event)) return;
    event.preventDefault();
    event.stopPropagation();
    element.classList.add('target');
  };
  element.ondragleave = () => element.classList.remove('target');
  element.ondrop = event => {
    element.classList.remove('target');
    if (!dragged) return;
    event.preventDefault();
    event.stopPropagation();
    moveTo(dragged, pick(placesFor(dragged), event));
  };
}

const PLUGIN = {name: 'plugin', summary: 'An installed LV2, LADSPA, CLAP, VST3 or native plugin'};

// Gives what the request "add" needs to know of the effect, or null.
async function chooseEffect() {
  const effect = await choose('Add an effect', [...latest.catalog.effects, PLUGIN]);
  if (effect === PLUGIN) return choosePlugin();
  const file = effect?.needs ? await chooseFile(effect.needs.kind) : {};
  return effect && file && {effect: effect.name, ...file};
}

async function add(parent) {
  const chosen = await chooseEffect();
  if (!chosen) return;
  const index = placesFor(null).places.filter(place => place.parent === parent).length - 1;
  const reply = await command('add', {...chosen, parent, index});
  toFocus = reply.id;
  focusAdded();
}

function focusAdded() {
  if (!modules.has(toFocus)) return;
  modules.get(toFocus).element.focus();
  toFocus = null;
}

function rowFor(parent) {
  const label = parent ? `Add an effect to ${parent}` : 'Add an effect';
  const adder = iconButton('add', label, () => add(parent));
  acceptDrops(adder, ({places}) => places.find(place => place.parent === parent && !place.before));
  return {element: html('div', 'row'), adder};
}

function create(entry) {
  const module = new Module(entry, by => step(entry.id, by));
  module.head.draggable = true;
  module.head.ondragstart = event => {
    dragged = entry.id;
    event.dataTransfer.setDragImage(module.element, 40, 20);
    event.dataTransfer.setData('text/plain', entry.id);
  };
  module.head.ondragend = () => dragged = null;
  // It takes the other's place, which moves towards where it came from.
  acceptDrops(module.element, ({places, own}) => {
    const at = places.findIndex(place => place.before === entry.id);
    return at < 0 ? null : places[at < own ? at : at + 1];
  });
  if (entry.entries) {
    module.row = rowFor(entry.id);
    module.frame = html('div', 'group', module.element, module.row.element);
  }
  return module;
}

// A module is kept while its declaration is, so that a knob can be held through any change.
function fill(row, entries, old) {
  arrange(row.element, [...entries.map(entry => {
    const declaration = JSON.stringify([entry.effect, entry.title, entry.params]);
    const before = old.get(entry.id);
    const module = before?.declaration === declaration ? before : create(entry);
    module.declaration = declaration;
    modules.set(entry.id, module);
    module.show(entry);
    const {places, own} = placesFor(entry.id);
    module.earlier.setAttribute('aria-disabled', own === 0);
    module.later.setAttribute('aria-disabled', own === places.length - 1);
    if (entry.entries) fill(module.row, entry.entries, old);
    return module.frame ?? module.element;
  }), row.adder]);
}

export function startChain() {
  const row = rowFor(null), showAll = () => modules.forEach(module => module.show());
  byId('chain').append(row.element);
  on('chain', ({entries}) => {
    const old = modules, focused = document.activeElement;
    modules = new Map();
    fill(row, entries, old);
    for (const [id, module] of old) if (modules.get(id)?.entry.effect !== module.entry.effect)
      latest.curves.delete(id);
    if (document.activeElement !== focused) (focused.isConnected ? focused : row.adder).focus();
    focusAdded();
  });
  on('values', showAll);
  on('status', showAll);
  on('meters', ({effects}) => {
    if (!document.hidden) modules.forEach((module, id) => module.display?.add(effects[id]));
  });
}
