// The controls that are not knobs. Each takes a Setting, and gives its elements.

import {chooseFile} from './chooser.js';
import {html, setAttributes} from './dom.js';
import {formatValue} from './taper.js';
import {button, icon, write} from './widgets.js';

let lists = 0;

// The parameter's words are offered as it is typed in.
export function textField(setting, onDone = () => {}) {
  const input = html('input', 'value');
  const list = html('datalist', '', ...setting.param.words.map(word => new Option(word)));
  list.id = `words-${++lists}`;
  setAttributes(input, {
    list: list.id, 'aria-label': `${setting.label}, typed`, autocomplete: 'off',
    autocapitalize: 'off', spellcheck: false,
  });
  input.readOnly = Boolean(setting.param.readonly);
  let shown = '';
  // Left empty, it offers every word.
  input.onfocus = () => {
    if (input.readOnly || !setting.param.words.length) input.select();
    else input.value = '';
  };
  input.onblur = () => {
    if (input.value && input.value !== shown) setting.type(input.value);
    input.value = shown;
  };
  input.onkeydown = ({key}) => {
    if (key === 'Escape') input.value = shown;
    if (key !== 'Escape' && key !== 'Enter') return;
    input.blur();
    onDone();
  };
  const show = wording => {
    const untouched = document.activeElement !== input || input.value === shown;
    input.placeholder = shown = wording;
    if (untouched) input.value = wording;
  };
  return {input, elements: [input, list], show};
}

export function text(setting) {
  const field = textField(setting, () => field.input.focus());
  setting.show = () => field.show(formatValue(setting.param, setting.value));
  return field.elements;
}

export function choice(setting) {
  const select = html('select', '', ...setting.param.words.map(word => new Option(word)));
  select.setAttribute('aria-label', setting.label);
  select.onchange = () => setting.set({text: select.value});
  setting.show = () => select.value = setting.value.text;
  return [select];
}

export const isOn = ({text: word, number}) => number === null ? word === 'on' : number !== 0;

export function toggle(setting) {
  const element = button('toggle', () => setting.set({text: isOn(setting.value) ? 'off' : 'on'}));
  setAttributes(element, {role: 'switch', 'aria-label': setting.label});
  setting.show = () => element.setAttribute('aria-checked', isOn(setting.value));
  return [element];
}

export function file(setting) {
  const name = html('span', '');
  const element = button('file', async () => {
    const {file_kind: kind, words} = setting.param;
    const chosen = await chooseFile(kind, words);
    if (chosen) setting.set(chosen);
  }, icon('folder'), name);
  element.setAttribute('aria-haspopup', 'dialog');
  setting.show = () => {
    write(name, setting.value.text.split('/').pop() || 'none');
    element.title = setting.value.text;
    element.setAttribute('aria-label', `${setting.label}: ${name.textContent}`);
  };
  return [element];
}
