// Small parts that the whole page uses.

import {html, setAttributes, svg} from './dom.js';

const ICONS = {
  power: 'M8 2.5v5M4.6 4.6a4.9 4.9 0 1 0 6.8 0',
  earlier: 'M9.5 4l-4 4 4 4',
  later: 'M6.5 4l4 4-4 4',
  remove: 'M4.5 4.5l7 7M11.5 4.5l-7 7',
  add: 'M8 3v10M3 8h10',
  undo: 'M5.5 3.5l-3 3 3 3M2.5 6.5h7a3.3 3.3 0 0 1 0 6.6h-2',
  redo: 'M10.5 3.5l3 3-3 3M13.5 6.5h-7a3.3 3.3 0 0 0 0 6.6h2',
  folder: 'M2 4.5v8h12v-7H8L6.5 3.5H2z',
};

export const icon = name => svg('svg', {viewBox: '0 0 16 16', class: 'glyph', 'aria-hidden': true},
  svg('path', {d: ICONS[name]}));

export function button(className, action, ...children) {
  const element = html('button', className, ...children);
  element.type = 'button';
  element.onclick = action;
  return element;
}

export function iconButton(name, label, action) {
  const element = button(`icon ${name}`, action, icon(name));
  setAttributes(element, {'aria-label': label, title: label});
  return element;
}

export const press = (element, pressed) => element.setAttribute('aria-pressed', Boolean(pressed));

// An unchanged text is left alone, so that a screen reader does not read it again.
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Moving an element would take the focus from it, and end a drag.
export function arrange(parent, children) {
  children.forEach((child, i) => {
    while (parent.children[i] && !children.includes(parent.children[i]))
      parent.children[i].remove();
    if (parent.children[i] !== child) parent.insertBefore(child, parent.children[i] ?? null);
  });
  while (parent.children.length > children.length) parent.lastElementChild.remove();
}

export const clamp = (number, low = 0, high = 1) => Math.min(Math.max(number, low), high);
