// One effect or group of the rack, with a control for each of its declared parameters.

import {Display} from './display.js';
import {html, setAttributes} from './dom.js';
import * as fields from './fields.js';
import {knob} from './knob.js';
import {midiBadge} from './learn.js';
import {Setting} from './setting.js';
import {command, latest} from './socket.js';
import {iconButton, press, write} from './widgets.js';

const MOST_ON_FRONT = 6;
const FAMILIES = {
  tone: ['eq', 'apo', 'crossover', 'gain', 'deesser'],
  dynamics: ['compressor', 'limiter', 'gate'],
  space: ['reverb', 'plate', 'room', 'convolve', 'delay', 'binaural'],
  amp: ['amp'],
};
const ROUTING = {tap: 'to', take: 'from', mix: 'plus'};

const hasRange = ({min, max}) => min !== null && max !== null && min < max;

function kindOf(param) {
  if (param.readonly) return 'text';
  if (param.type === 'number' || param.type === 'integer') return hasRange(param) ? 'knob' : 'text';
  return {choice: 'choice', switch: 'toggle', files: 'file'}[param.type] ?? 'text';
}

function control(setting) {
  const kind = kindOf(setting.param);
  const caption = html('span', 'caption', setting.caption);
  caption.title = setting.param.help || setting.caption;
  caption.setAttribute('aria-hidden', true);
  const element = html('div', `control ${kind}`, caption,
    ...(kind === 'knob' ? knob : fields[kind])(setting));
  element.dataset.key = setting.key;
  if (kind === 'knob' || kind === 'toggle') element.append(midiBadge(setting));
  setting.show();
  return element;
}

// Effects declare their main keys first. Wet and dry join them if the effect is mixed in.
function frontOf({params, entries}) {
  const own = params.filter(param => !param.host);
  const isPlain = param => param.default === null || param.glides ||
    /^(number|choice|switch)$/.test(param.type);
  const end = own.findIndex(param => !isPlain(param));
  // An effect that only plays a file, as a convolver does, has few other controls.
  const playsFile = own[0]?.type === 'files' && !own.some(param => param.glides);
  const leading = playsFile
    ? [own[0], ...own.filter(param => param.type === 'number').slice(0, 1)]
    : own.slice(0, end < 0 ? undefined : end);
  const [wet, dry] = ['wet', 'dry'].map(
    name => params.find(param => param.host && param.name.replace('host.', '') === name));
  if (!wet || !dry || !(entries || playsFile || dry.default.number !== null))
    return leading.slice(0, MOST_ON_FRONT);
  return [...leading.slice(0, MOST_ON_FRONT - 1), wet, dry].slice(0, MOST_ON_FRONT);
}

export class Module {
  // `move` takes -1 or 1.
  constructor(entry, move) {
    const {id, effect, params} = entry;
    this.settings = new Map(params.map(param => [param, new Setting(entry, param)]));
    this.display = effect in ROUTING || entry.entries ? null : new Display(id);
    this.detail = html('span', 'detail');
    this.backend = html('span', 'badge');
    this.earlier = iconButton('earlier', `Move ${id} earlier`, () => move(-1));
    this.later = iconButton('later', `Move ${id} later`, () => move(1));
    const bypass = params.find(param => param.host && /^(host\.)?bypass$/.test(param.name));
    const family = Object.keys(FAMILIES).find(name => FAMILIES[name].includes(effect));
    this.element = html('article', `module ${family ?? (effect in ROUTING ? 'routing' : 'other')}`);
    setAttributes(this.element, {'aria-label': id, 'data-id': id, tabindex: -1});

    const title = html('h3', '', entry.title);
    title.title = entry.summary;
    this.head = html('div', 'head', ...bypass ? [this.power(id, this.settings.get(bypass))] : [],
      html('div', 'name', title, this.detail), this.backend);
    const front = frontOf(entry), rest = params.filter(p => p !== bypass && !front.includes(p));
    const controlsOf = some =>
      html('div', 'controls', ...some.map(p => control(this.settings.get(p))));
    const more = html('details', 'more', html('summary', '', 'More'));
    more.firstChild.setAttribute('aria-label', `More of ${id}`);
    more.hidden = !rest.length;
    // A plugin may have a thousand controls.
    more.ontoggle = () => more.children.length > 1 || more.append(controlsOf(rest));
    this.element.append(this.head, ...this.display ? [this.display.element] : [], controlsOf(front),
      html('div', 'foot', more, html('div', 'order', this.earlier, this.later,
        iconButton('remove', `Remove ${id}`, () => command('remove', {id})))));
  }

  power(id, setting) {
    const element = iconButton('power', `${id} on`,
      () => setting.set({text: fields.isOn(setting.value) ? 'off' : 'on'}));
    setting.show = () => {
      press(element, !fields.isOn(setting.value));
      this.element.classList.toggle('bypassed', fields.isOn(setting.value));
    };
    return html('div', 'control', element, midiBadge(setting));
  }

  show(entry = this.entry) {
    this.entry = entry;
    for (const setting of this.settings.values()) setting.show();
    const valueOf = name => latest.values[`${entry.id}.${name}`]?.text;
    const sidechain = valueOf('sidechain') ?? valueOf('host.sidechain') ?? 'off';
    const latencyMs = 1000 * entry.latency_frames / latest.status?.rate;
    write(this.detail, [
      entry.id !== entry.title && entry.id,
      entry.effect in ROUTING && `${ROUTING[entry.effect]} bus ${valueOf('bus')}`,
      sidechain !== 'off' && `side chain from ${sidechain}`,
      entry.backend && entry.inputs !== entry.outputs && `${entry.inputs} → ${entry.outputs}`,
      latencyMs > 0 && `${latencyMs.toFixed(1)} ms`,
    ].filter(Boolean).join(' · '));
    const onGpu = entry.backend === 'cuda' || entry.backend === 'opencl';
    this.backend.hidden = !entry.backend || !this.display;
    this.backend.classList.toggle('gpu', onGpu);
    this.backend.title = `It runs on ${entry.backend}`;
    write(this.backend, onGpu ? 'GPU' : 'CPU');
  }
}
