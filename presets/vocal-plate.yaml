version: 1
description: Steel plate, 1.8 s, for a lead vocal
chain:
  # The predelay lets consonants through first, and the dip stops an S from splashing.
  - effect: group
    id: send
    wet: -9dB
    dry: -0.7dB
    chain:
      - {effect: eq, id: low-cut, type: highpass, freq: 250Hz}
      - {effect: eq, id: sibilance, type: peak, freq: 6.5kHz, gain: -5dB, q: 1.2}
      - effect: plate
        decay: 1.8s
        low_decay: 1.5s
        high_decay: 1.3s
        predelay: 60ms
        wet: 0dB
        dry: off
