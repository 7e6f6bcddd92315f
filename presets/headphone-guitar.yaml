version: 1
description: "A guitar in headphones: softened, and set in a small room; no latency"
chain:
  # A pickup heard directly has more thump and fizz than a loudspeaker would pass.
  - {effect: eq, id: thump, type: highpass, freq: 65Hz}
  - {effect: eq, id: fizz, type: highshelf, freq: 5kHz, gain: -5dB}
  # Reflections that differ between the ears move the sound out of the head.
  - effect: group
    id: send
    wet: -7dB
    dry: -1dB
    chain:
      - {effect: eq, id: low-cut, type: highpass, freq: 140Hz}
      - effect: room
        walls: wood
        decay: 0.55s
        low_decay: 0.5s
        high_decay: 0.3s
        length: 5.8
        breadth: 4.4
        height: 2.8
        wet: 0dB
        dry: off
