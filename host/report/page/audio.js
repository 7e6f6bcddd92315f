// The excerpt as it is played: A and B equally loud, and all turned down so that nothing clips.
import {dbFactor, lane, largest, levelDb, peakOf, report, unpackFloats} from './data.js';

const CEILING_DB = -3; // leaves room for peaks between samples

function prepareSounds({samples, channels, b_louder_lu: louderLu}) {
  const floats = unpackFloats(samples);
  const lanes = first =>
    Array.from({length: channels}, (_, channel) => lane(floats, first + channel, 2 * channels));
  const [a, difference] = [lanes(0), lanes(channels)];
  const trim = dbFactor(-(louderLu || 0));
  const b = a.map((values, channel) =>
    values.map((value, frame) => (value + difference[channel][frame]) * trim));
  return {a, b, difference};
}

const sounds = prepareSounds(report.excerpt);
const [peakOfSides, peakOfDifference] = [[...sounds.a, ...sounds.b], sounds.difference].map(
  lanes => largest(lanes.map(peakOf)));

export const audio = {
  sounds,
  rate: report.excerpt.rate,
  frames: sounds.a[0].length,
  volumeDb: Math.min(0, CEILING_DB - levelDb(Math.max(peakOfSides, peakOfDifference))),
  // As far as makes the difference peak like the sides, so that switching to it is safe.
  maxBoostDb: peakOfDifference &&
    Math.max(0, Math.floor(levelDb(peakOfSides) - levelDb(peakOfDifference))),
};
