version: 1
description: Symphonic hall, 3.2 s, for orchestra, pads and slow music
chain:
  # A long bass gives warmth, and the dip keeps it from clouding the source.
  - effect: group
    id: send
    wet: -7.5dB
    dry: -1.2dB
    chain:
      - {effect: eq, id: low-cut, type: highpass, freq: 80Hz}
      - {effect: eq, id: mud, type: peak, freq: 300Hz, gain: -2dB, q: 0.8}
      - {effect: eq, id: high-cut, type: lowpass, freq: 6.5kHz}
      - effect: reverb
        decay: 3.2s
        low_decay: 3.8s
        high_decay: 1.5s
        predelay: 38ms
        size: 60
        lines: 128
        early: -11dB
        wet: 0dB
        dry: off
