// What reaches each output of a chain.
import {clamp, findings, report} from './data.js';
import {
  plotDelay, plotGains, plotImpulse, signedTime, tinted, unpackImpulse, unpackPath,
} from './curves.js';
import {byId, html} from './dom.js';
import {fixed, gainText, rounded} from './format.js';

// Of more, one is shown at a time.
const MOST_CARDS = 8;
const FAINTEST_DB = -40;

const outputs = report.plots.outputs.map(paths => paths.map(unpackPath));

function offer(select, names, show) {
  select.append(...names.map(name => html('option', '', name)));
  select.hidden = names.length < 2;
  select.addEventListener('change', () => show(select.selectedIndex));
  show(0);
}

// A path of one tap has nothing to draw but its gain.
function showTiming(host, name, path) {
  const impulse = unpackImpulse(path.impulse);
  if (impulse.low.length === 1) {
    const when = impulse.start ? `after ${signedTime(impulse.start)}` : 'with no delay';
    host.append(html('p', 'note',
      `${path.name} is multiplied by ${rounded(impulse.low[0])}, ${when}.`));
    return;
  }
  const delay = html('div', '', html('h3', '', `Group delay from input ${path.input}`));
  const taps = html('div', '', html('h3', '', `Impulse response from input ${path.input}`));
  host.append(html('div', 'columns halves', delay, taps));
  plotDelay(delay, `${name} delay`, path);
  plotImpulse(taps, `${name} impulse`, path.id, impulse);
}

function fillOutput(note, body, index) {
  const name = `Output ${index + 1}`;
  const {peak_db: peak, worst_case_db: worst} = findings.headroom.outputs[index];
  const paths = tinted(outputs[index].map(path => ({...path, name: `Input ${path.input}`})));
  const together = paths.length > 1 ? ' from all inputs together' : '';
  note.textContent = paths.length
    ? `Peak ${gainText(peak)}${together}, worst case ${gainText(worst)}` : 'No input reaches it';
  body.replaceChildren();
  if (!paths.length) return;
  plotGains(body, `${name} gain`, paths);
  showTiming(body, name, paths.find(path => path.impulse));
}

function addCard(title, ...controls) {
  const note = html('p', '');
  const body = html('div', '');
  byId('outputs').append(html('section', 'card',
    html('div', 'heading', html('h2', '', title), note, ...controls), body));
  return index => fillOutput(note, body, index);
}

export function showOutputs() {
  const names = outputs.map((_, index) => `Output ${index + 1}`);
  if (outputs.length <= MOST_CARDS) {
    names.forEach((name, index) => addCard(name)(index));
    return;
  }
  const select = html('select', '');
  select.setAttribute('aria-label', 'Output');
  offer(select, names, addCard('Response', select));
}

export function showSums() {
  const {sums} = report.plots;
  byId('bands').hidden = !sums.length;
  if (!sums.length) return;
  offer(byId('input-choice'), sums.map(({input}) => `Input ${input}`), index => {
    const bands = outputs.flatMap((paths, output) => paths
      .filter(({input}) => input === sums[index].input)
      .map(({gains, peakDb}) => ({gains, peakDb, name: `Output ${output + 1}`})));
    byId('sum').replaceChildren();
    plotGains(byId('sum'), 'Bands',
      [...tinted(bands), {...unpackPath(sums[index]), id: 'total', name: 'Sum'}]);
  });
}

function routingCell(path) {
  if (!path) return html('td', '');
  const text = fixed(path.peakDb, Math.abs(path.peakDb) < 9.95 ? 1 : 0);
  const cell = html('td', path.peakDb >= 0.05 ? 'sounds over' : 'sounds', text);
  cell.style.setProperty('--strength', 0.08 + 0.5 * clamp(1 - path.peakDb / FAINTEST_DB, 0, 1));
  return cell;
}

export function showRouting() {
  byId('routing').hidden = findings.inputs <= 2 && outputs.length <= MOST_CARDS;
  const inputs = Array.from({length: findings.inputs}, (_, index) => index + 1);
  byId('matrix').append(
    html('tr', '', html('th', ''), ...inputs.map(input => html('th', '', input))),
    ...outputs.map((paths, index) => html('tr', '', html('th', '', index + 1),
      ...inputs.map(input => routingCell(paths.find(path => path.input === input))))));
}
