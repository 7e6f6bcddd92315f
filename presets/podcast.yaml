version: 1
description: Speech made clean and even, to be rendered with --loudness; no latency
chain:
  # The thresholds below suit speech of about -30 to -18 LUFS. Bring any other into that span here.
  - {effect: gain, id: trim, level: 0dB}
  - {effect: eq, id: rumble, type: highpass, freq: 70Hz}
  # Shallow and slow, so that pauses get quieter but never go dead.
  - {effect: gate, threshold: -52dB, range: 10dB, attack: 2ms, hold: 200ms, release: 150ms}
  - {effect: eq, id: presence, type: peak, freq: 3kHz, gain: 1.5dB, q: 0.8}
  - {effect: deesser, threshold: -30dB, ratio: 3, range: 6dB}
  # No makeup: --loudness sets the level, and room tone must not come up before it is measured.
  - {effect: compressor, threshold: -26dB, ratio: 2.5, knee: 12dB, attack: 2ms, release: 120ms}
