// Building the page. Strings only ever become text, so a file's name cannot become markup.

export const byId = id => document.getElementById(id);

export function html(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  setAttributes(element, attributes);
  element.append(...children);
  return element;
}

// The first row and the first column are headings.
export function fillTable(table, rows) {
  table.append(...rows.map((cells, row) => html('tr', '',
    ...cells.map((cell, column) => html(row && column ? 'td' : 'th', '', cell)))));
}

export function figure(name, text, note) {
  const [number, unit = ''] = text.split(' ');
  return html('div', '', html('dt', '', name),
    html('dd', 'value', number, ' ', html('small', '', unit)), html('dd', 'note', note));
}

export const legend = entries => html('p', 'legend', ...entries.map(
  ({id, name, note = ''}) => html('span', id, html('b', '', name), ' ', note)));

const shortcuts = new Map();

export function onKey(key, action) {
  shortcuts.set(key, action);
}

// A focused control keeps the keys that it has a use for.
function keepsKey(control, key) {
  if (key === ' ') return control.matches('select, summary, button:not([data-side], #play)');
  return key.startsWith('Arrow') && control.matches('select, input, .plot[tabindex]');
}

document.addEventListener('keydown', event => {
  const action = shortcuts.get(event.key.toLowerCase());
  const modified = event.metaKey || event.ctrlKey !== event.altKey; // both together are AltGr
  if (!action || modified || keepsKey(event.target, event.key)) return;
  event.preventDefault();
  if (!event.repeat || event.key.startsWith('Arrow')) action();
});
