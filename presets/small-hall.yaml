version: 1
description: Recital hall, 1.3 s, for piano, guitar and small groups
chain:
  # Strong early reflections bring the walls close; the bass dies as soon as the rest.
  - effect: group
    id: send
    wet: -9.5dB
    dry: -0.8dB
    chain:
      - {effect: eq, id: low-cut, type: highpass, freq: 120Hz}
      - {effect: eq, id: high-cut, type: lowpass, freq: 7.8kHz}
      - effect: reverb
        decay: 1.3s
        low_decay: 1.35s
        high_decay: 0.8s
        predelay: 26ms
        size: 26
        early: -6dB
        modulation: 0.3
        wet: 0dB
        dry: off
