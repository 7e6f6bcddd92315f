// A knob, for mouse, touch and keyboard, above a field in which its value can be typed.

import {html, setAttributes, svg} from './dom.js';
import {textField} from './fields.js';
import {formatValue, taperOf} from './taper.js';
import {clamp} from './widgets.js';

const SWEEP_DEGREES = 270, DRAG_PIXELS = 180, FINE = 0.1, GESTURE_PAUSE_MS = 800;
const STEPS = {
  ArrowUp: 0.01, ArrowRight: 0.01, ArrowDown: -0.01, ArrowLeft: -0.01,
  PageUp: 0.1, PageDown: -0.1, Home: -1, End: 1,
};
const ARC = 'M9.86 38.14A20 20 0 1 1 38.14 38.14';

class Knob {
  constructor(setting) {
    this.setting = setting;
    this.param = setting.param;
    this.taper = taperOf(this.param);
    this.arc = svg('path', {class: 'arc', d: ARC, pathLength: 1});
    this.pointer = svg('path', {class: 'pointer', d: 'M24 19.5v-7'});
    this.dial = html('div', 'dial', svg('svg', {viewBox: '0 0 48 48', 'aria-hidden': true},
      svg('path', {class: 'track', d: ARC}), this.arc,
      svg('circle', {class: 'cap', cx: 24, cy: 24, r: 14.5}), this.pointer));
    setAttributes(this.dial, {
      role: 'slider', tabindex: 0, 'aria-label': setting.label,
      'aria-valuemin': this.param.min, 'aria-valuemax': this.param.max,
    });
    this.field = textField(setting, () => this.dial.focus());
    this.field.input.tabIndex = -1;
    this.dial.onpointerdown = event => this.drag(event);
    this.dial.onkeydown = event => this.press(event);
    this.dial.ondblclick = () => this.restore();
    setting.show = () => this.dragging || setting.busy || this.draw(setting.value);
  }

  draw(value) {
    const {positionOf, origin, low} = this.taper;
    const text = formatValue(this.param, value);
    this.value = value;
    this.position = value.number !== null ? positionOf(value.number) : this.wordPosition(value);
    this.arc.style.strokeDasharray =
      `0 ${Math.min(origin, this.position)} ${Math.abs(this.position - origin)} 2`;
    this.pointer.style.rotate = `${(this.position - 0.5) * SWEEP_DEGREES}deg`;
    this.dial.classList.toggle('word', value.number === null);
    setAttributes(this.dial, {'aria-valuenow': value.number ?? low, 'aria-valuetext': text});
    this.field.show(text);
  }

  // A level is off at the bottom, and a filter at the top.
  wordPosition({text}) {
    return text !== 'off' ? 0.5 : this.param.unit === 'Hz' ? 1 : 0;
  }

  valueAt(position) {
    const off = {text: 'off', number: null};
    return this.param.words.includes('off') && position === this.wordPosition(off)
      ? off : {number: this.taper.numberAt(position)};
  }

  send({number, text}) {
    this.setting.change(number === null ? {text} : {number});
  }

  drag(down) {
    if (down.button !== 0) return;
    let {position} = this, last = down, moved = false;
    this.dragging = true;
    this.setting.beginGesture();
    this.dial.setPointerCapture(down.pointerId);
    this.dial.onpointermove = event => {
      const pixels = last.clientY - event.clientY + event.clientX - last.clientX;
      last = event;
      if (!pixels) return;
      moved = true;
      position = clamp(position + pixels / DRAG_PIXELS * (event.shiftKey ? FINE : 1));
      this.draw(this.valueAt(position));
      if (this.param.glides) this.send(this.value);
    };
    this.dial.onlostpointercapture = () => {
      this.dial.onpointermove = null;
      this.dragging = false;
      if (moved && !this.param.glides) this.send(this.value);
      this.setting.show();
    };
  }

  // It goes on until the number differs, as a whole number may take several steps.
  step(size) {
    let {position, value} = this;
    const before = value.number;
    // A typed value may lie beyond the knob's range, and a step must not reverse there.
    if (before !== null && (size > 0 ? before >= this.taper.high : before < this.taper.low)) return;
    do {
      position = clamp(position + size);
      value = this.valueAt(position);
    } while (value.number === before && position > 0 && position < 1);
    this.draw(value);
    this.send(value);
  }

  press(event) {
    if (event.key in STEPS) {
      if (!(event.timeStamp - this.pressedAt < GESTURE_PAUSE_MS)) this.setting.beginGesture();
      this.pressedAt = event.timeStamp;
      this.step(STEPS[event.key] * (event.shiftKey ? FINE : 1));
    } else if (event.key === 'Enter') {
      this.field.input.focus();
    } else if (event.key === 'Backspace' || event.key === 'Delete') {
      this.restore();
    } else {
      return;
    }
    event.preventDefault();
  }

  restore() {
    if (this.param.default) this.setting.set({text: this.param.default.text});
  }
}

export function knob(setting) {
  const {dial, field} = new Knob(setting);
  return [dial, ...field.elements];
}
