version: 1
description: Concert hall, 2 s; suits most things
chain:
  # The predelay keeps attacks clear of the hall, and the filters keep it behind the source.
  - effect: group
    id: send
    wet: -9dB
    dry: -0.8dB
    chain:
      - {effect: eq, id: low-cut, type: highpass, freq: 110Hz}
      - {effect: eq, id: high-cut, type: lowpass, freq: 7.5kHz}
      - effect: reverb
        decay: 2s
        predelay: 28ms
        size: 40
        wet: 0dB
        dry: off
