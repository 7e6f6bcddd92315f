// Plays all three sounds in step, in a loop, and lets one through. It never touches the page.
import {audio} from './audio.js';
import {clamp, dbFactor, report} from './data.js';

const LOOKAHEAD_SECONDS = 0.02;
const GLIDE_SECONDS = 0.002; // a time constant
const SETTLE_SECONDS = 10 * GLIDE_SECONDS;
const EDGE_SECONDS = 0.005;
const SHORTEST_LOOP_SECONDS = 0.25; // a shorter one would be heard as a pitch

// Fades wherever the loop cuts into the sound, but keeps the input's own first and last frames.
function cutLoop(context, lanes, {from, to}) {
  const frames = Math.max(to - from, Math.ceil(SHORTEST_LOOP_SECONDS * audio.rate));
  const buffer = context.createBuffer(lanes.length, frames, audio.rate);
  const edge = Math.floor(Math.min(EDGE_SECONDS * audio.rate, (to - from) / 2));
  const cutsStart = from > 0 || report.excerpt.first_frame > 0;
  const cutsEnd = to < audio.frames || report.excerpt.end_frame < report.frames;
  lanes.forEach((values, channel) => {
    const copy = buffer.getChannelData(channel);
    copy.set(values.subarray(from, to));
    for (let frame = 0; frame < edge; frame++) {
      const fade = Math.sin(Math.PI / 2 * frame / edge) ** 2;
      if (cutsStart) copy[frame] *= fade;
      if (cutsEnd) copy[to - from - 1 - frame] *= fade;
    }
  });
  return buffer;
}

export class Player {
  constructor() {
    this.context = null;
    this.voice = null;
    this.side = 'a';
    this.boostDb = 0;
    this.loop = {from: 0, to: audio.frames};
    this.restingFrame = 0;
  }

  get playing() {
    return this.voice !== null;
  }

  get frame() {
    if (!this.voice) return this.restingFrame;
    const {startTime, offset, period} = this.voice;
    const elapsed = Math.max(this.context.currentTime - startTime, 0) * audio.rate;
    return Math.min(this.loop.from + Math.round(offset + elapsed) % period, this.loop.to - 1);
  }

  levelOf(side) {
    if (side !== this.side) return 0;
    return side === 'difference' ? dbFactor(this.boostDb) : 1;
  }

  play() {
    if (this.voice) return;
    this.context = this.context || new AudioContext({sampleRate: audio.rate});
    const {context} = this;
    context.resume();
    const tracks = Object.entries(audio.sounds).map(([side, lanes]) => {
      const source = new AudioBufferSourceNode(context, {loop: true});
      source.buffer = cutLoop(context, lanes, this.loop);
      return {side, source, fader: new GainNode(context, {gain: this.levelOf(side)})};
    });

    // On a whole frame, so that the browser does not interpolate.
    const startFrame = Math.round((context.currentTime + LOOKAHEAD_SECONDS) * audio.rate);
    const startTime = startFrame / audio.rate;
    const offset = this.restingFrame - this.loop.from;
    const volume = dbFactor(audio.volumeDb);
    const gate = new GainNode(context, {gain: offset ? 0 : volume});
    gate.gain.setTargetAtTime(volume, startTime, GLIDE_SECONDS);
    gate.connect(context.destination);
    for (const {source, fader} of tracks) {
      source.connect(fader).connect(gate);
      source.start(startTime, offset / audio.rate);
    }
    this.voice = {tracks, gate, startTime, offset, period: tracks[0].source.buffer.length};
  }

  pause() {
    if (!this.voice) return;
    const {tracks, gate} = this.voice;
    const time = this.context.currentTime + LOOKAHEAD_SECONDS;
    gate.gain.setTargetAtTime(0, time, GLIDE_SECONDS);
    for (const {source} of tracks) source.stop(time + SETTLE_SECONDS);
    this.restingFrame = this.frame;
    this.voice = null;
  }

  seek(frame, loop = this.loop) {
    const {playing} = this;
    this.pause();
    this.loop = loop;
    this.restingFrame = clamp(Math.round(frame), loop.from, loop.to - 1);
    if (playing) this.play();
  }

  // A crossfade to the side that already plays cannot be heard, and one to the other may be. So a
  // `blind` switch goes through silence, and is the same whichever side it leaves.
  select(side, blind) {
    this.side = side;
    if (!this.voice) return;
    const time = this.context.currentTime + LOOKAHEAD_SECONDS;
    for (const track of this.voice.tracks) {
      const {gain} = track.fader;
      gain.cancelScheduledValues(time);
      if (blind) gain.setTargetAtTime(0, time, GLIDE_SECONDS);
      const rise = blind ? time + SETTLE_SECONDS : time;
      gain.setTargetAtTime(this.levelOf(track.side), rise, GLIDE_SECONDS);
    }
  }

  boost(db) {
    this.boostDb = db;
    if (this.side === 'difference') this.select(this.side, false);
  }
}
