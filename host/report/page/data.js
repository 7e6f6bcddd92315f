// What warpfx measured, unpacked.

export const report = JSON.parse(document.getElementById('data').textContent);
export const findings = report.findings;
export const totalSeconds = report.frames / findings.rate;

// In the order that every array has them.
export const SOUNDS = [
  {id: 'a', name: 'A'},
  {id: 'b', name: 'B'},
  {id: 'difference', name: 'Difference'},
];

export const FLOOR_DB = -300;
export const powerDb = power => Math.max(10 * Math.log10(power), FLOOR_DB);
export const levelDb = amplitude => powerDb(amplitude * amplitude);
export const dbFactor = db => 10 ** (db / 20);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const largest = values => values.reduce((most, value) => Math.max(most, value), -Infinity);
export const peakOf = values => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);

export function unpackFloats(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Float32Array(bytes.buffer);
}

// One of `count` arrays that are interleaved in `values`.
export function lane(values, index, count) {
  const picked = new Float32Array(values.length / count);
  for (let i = 0; i < picked.length; i++) picked[i] = values[i * count + index];
  return picked;
}

export function splitBySound(values) {
  const length = values.length / SOUNDS.length;
  return SOUNDS.map((_, index) => values.subarray(index * length, (index + 1) * length));
}

export function unpackEnvelope(envelope) {
  return splitBySound(unpackFloats(envelope.low_high_power)).map(slots => ({
    startSeconds: envelope.first_frame / findings.rate,
    slotSeconds: envelope.slot_frames / findings.rate,
    low: lane(slots, 0, 3),
    high: lane(slots, 1, 3),
    power: lane(slots, 2, 3),
  }));
}
