version: 1
description: Stone nave, 6.5 s, for choir and organ
chain:
  # Stone returns nearly everything, so it is the air that darkens the tail.
  - effect: group
    id: send
    wet: -4dB
    dry: -1.6dB
    chain:
      - {effect: eq, id: low-cut, type: highpass, freq: 70Hz}
      - {effect: eq, id: mud, type: peak, freq: 250Hz, gain: -2dB, q: 0.7}
      - {effect: eq, id: high-cut, type: lowpass, freq: 5.5kHz}
      - effect: reverb
        decay: 6.5s
        low_decay: 7.5s
        high_decay: 2s
        predelay: 55ms
        size: 80
        lines: 128
        modulation: 0.35
        early: -14dB
        wet: 0dB
        dry: off
