// One key of one effect: its value, and the way to change it.

import {command, latest} from './socket.js';

let gestures = Math.floor(Math.random() * 2 ** 30); // apart from those of other pages

export class Setting {
  constructor(entry, param) {
    this.param = param;
    this.key = `${entry.id}.${param.name}`;
    this.caption = param.name.replace(/^host\./, '').replaceAll('_', ' ');
    this.label = `${entry.id} ${this.caption}`;
    this.show = () => {}; // the control's
  }

  get value() {
    return latest.values[this.key] ?? this.param.default ?? {text: '', number: null};
  }

  // The changes of one gesture are undone together.
  beginGesture() {
    this.gesture = ++gestures;
  }

  // One change is under way at a time, and only the newest waits.
  async change(value) {
    this.next = {key: this.key, gesture: this.gesture, ...value};
    if (this.busy) return;
    this.busy = true;
    while (this.next) {
      const details = this.next;
      this.next = null;
      await command('set', details);
    }
    this.busy = false;
    this.show();
  }

  set(value) {
    this.beginGesture();
    return this.change(value);
  }

  // A bare number is in the key's own unit.
  type(typed) {
    const text = typed.trim().replace('−', '-');
    const isBare = /^(number|integer)$/.test(this.param.type) && text && isFinite(text);
    return this.set(isBare ? {number: Number(text)} : {text});
  }
}
