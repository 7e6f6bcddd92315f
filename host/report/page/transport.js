// The player's controls. They show which button was pressed, and never which side X is.
import {audio} from './audio.js';
import {findings, report} from './data.js';
import {byId, onKey, setAttributes, svg} from './dom.js';
import {fixed, moment, rounded} from './format.js';
import {Player} from './player.js';
import {addPlot, pointerShares} from './plot.js';
import {timeAxis} from './scale.js';
import {amplitudeAxis, drawEnvelope, envelopePeak} from './waveforms.js';

const STRIP = {slots: 600, height: 96, leastDrag: 0.01};
const SEEK_SECONDS = 1;

const player = new Player();
const wholeLoop = player.loop;
const excerptSeconds = frame => report.excerpt.first_frame / findings.rate + frame / audio.rate;
const percentOf = frames => `${100 * frames / audio.frames}%`;
const loopMark = svg('rect', {class: 'loop', height: '100%'});
const playhead = svg('line', {class: 'playhead', y2: '100%'});
let sideOfX = null;

function markLoop({from, to}) {
  const whole = to - from === audio.frames;
  setAttributes(loopMark, {x: percentOf(from), width: whole ? 0 : percentOf(to - from)});
  byId('unloop').disabled = whole;
}

function showPosition() {
  const {frame, loop} = player;
  setAttributes(playhead, {x1: percentOf(frame), x2: percentOf(frame)});
  const [now, from, to] = [frame, loop.from, loop.to].map(excerptSeconds).map(moment);
  byId('clock').textContent = `${now} · looping ${from}–${to}`;
}

let animation = 0;

function followPlayer() {
  cancelAnimationFrame(animation);
  showPosition();
  if (player.playing) animation = requestAnimationFrame(followPlayer);
}

export function setPlaying(playing) {
  if (playing) player.play();
  else player.pause();
  byId('play').textContent = playing ? 'Pause' : 'Play';
  followPlayer();
}

function seekTo(frame, loop = player.loop) {
  if (loop.to > loop.from) player.seek(frame, loop);
  markLoop(player.loop);
  showPosition();
}

function choose(button) {
  if (button === (sideOfX ? 'difference' : 'x')) return;
  player.select(button === 'x' ? sideOfX : button, sideOfX !== null);
  for (const element of document.querySelectorAll('[data-side]')) {
    element.setAttribute('aria-pressed', element.dataset.side === button);
  }
}

// Begins a trial in which X is 'a' or 'b'. With null, ends the test.
export function hideBehindX(side) {
  sideOfX = side;
  document.querySelector('[data-side=difference]').disabled = side !== null;
  choose(side ? 'x' : 'a');
}

function outlineExcerpt() {
  const slotFrames = Math.ceil(audio.frames / STRIP.slots);
  const [low, high, power] = [0, 1, 2].map(
    () => new Float32Array(Math.ceil(audio.frames / slotFrames)));
  for (const values of audio.sounds.a) {
    values.forEach((value, frame) => {
      const slot = Math.floor(frame / slotFrames);
      low[slot] = Math.min(low[slot], value);
      high[slot] = Math.max(high[slot], value);
      power[slot] += value * value / (slotFrames * audio.sounds.a.length);
    });
  }
  return {startSeconds: 0, slotSeconds: slotFrames / audio.rate, low, high, power};
}

// A click seeks, and a drag sets the loop.
function followPointer(strip) {
  let anchor = null;
  const frameAt = event => Math.round(pointerShares(strip, event)[0] * audio.frames);
  const dragged = event =>
    ({from: Math.min(anchor, frameAt(event)), to: Math.max(anchor, frameAt(event))});
  strip.addEventListener('pointerdown', event => {
    anchor = frameAt(event);
    strip.setPointerCapture(event.pointerId);
  });
  strip.addEventListener('pointermove', event => anchor !== null && markLoop(dragged(event)));
  strip.addEventListener('pointerup', event => {
    if (anchor === null) return;
    const loop = dragged(event);
    const inLoop = anchor >= player.loop.from && anchor < player.loop.to;
    if (loop.to - loop.from > STRIP.leastDrag * audio.frames) seekTo(loop.from, loop);
    else seekTo(anchor, inLoop ? player.loop : wholeLoop);
  });
  strip.addEventListener('lostpointercapture', () => {
    anchor = null;
    markLoop(player.loop);
  });
}

function addStrip() {
  const outline = outlineExcerpt();
  const start = excerptSeconds(0);
  followPointer(addPlot(byId('strip'), {
    title: 'The part of A that plays',
    x: timeAxis(0, audio.frames / audio.rate, start ? `Time after ${moment(start)}` : 'Time'),
    y: amplitudeAxis(envelopePeak(outline)),
    height: STRIP.height,
    draw: pen => [...drawEnvelope(pen, '', outline), loopMark, playhead],
  }));
}

function describePlayback() {
  const {first_frame: first, end_frame: end, first_channel: channel, b_louder_lu: louderLu} =
    report.excerpt;
  const [from, to] = [first, end].map(frame => moment(frame / findings.rate));
  const worst = findings.worst_seconds * findings.rate;
  const why = worst >= first && worst < end ? 'around the worst moment' : 'which both sides cover';
  const level = louderLu === null ? 'level' : 'loudness';
  return [
    end - first < report.frames && `This is ${from} to ${to}, ${why}.`,
    findings.channels > 2 &&
      `Channels ${channel + 1} and ${channel + 2} play, since the worst is one of them.`,
    `B is matched to A in ${findings.related ? `time, polarity and ${level}` : level}.`,
    audio.volumeDb <= -0.05 && `All plays ${fixed(-audio.volumeDb, 1)} dB down, for headroom.`,
    audio.rate !== findings.rate && `It is resampled to ${rounded(audio.rate / 1000)} kHz.`,
  ].filter(Boolean).join(' ');
}

function addBoost() {
  const slider = byId('boost');
  const apply = () => {
    player.boost(slider.valueAsNumber);
    byId('boost-level').textContent = `${slider.value} dB`;
  };
  Object.assign(slider, {max: audio.maxBoostDb, disabled: !audio.maxBoostDb, oninput: apply});
  apply();
}

export function showTransport() {
  const toggle = () => setPlaying(!player.playing);
  const unloop = () => seekTo(player.frame, wholeLoop);
  byId('play').onclick = toggle;
  byId('unloop').onclick = unloop;
  for (const element of document.querySelectorAll('[data-side]')) {
    element.onclick = () => choose(element.dataset.side);
  }
  for (const button of ['a', 'b', 'difference', 'x']) onKey(button[0], () => choose(button));
  onKey(' ', toggle);
  onKey('l', unloop);
  onKey('arrowleft', () => seekTo(player.frame - SEEK_SECONDS * audio.rate));
  onKey('arrowright', () => seekTo(player.frame + SEEK_SECONDS * audio.rate));
  onKey('[', () => seekTo(player.frame, {from: player.frame, to: player.loop.to}));
  onKey(']', () => seekTo(player.loop.from, {from: player.loop.from, to: player.frame}));

  byId('player-note').textContent = describePlayback();
  addStrip();
  addBoost();
  choose('a');
  seekTo(0);
}
