version: 1
description: Guitar on headphones, softened and in a small room; 1.7 ms of latency
chain:
  # A pickup heard directly has more thump and fizz than a loudspeaker would pass.
  - {effect: eq, id: thump, type: highpass, freq: 65Hz}
  - {effect: eq, id: fizz, type: highshelf, freq: 5kHz, gain: -5dB}
  # Reflections that differ between the ears move the sound out of the head.
  - effect: group
    id: send
    wet: -7dB
    dry: -0.3dB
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
  # The first reflections land on the attack, and can lift it over full scale.
  - {effect: limiter, ceiling: -0.3dB, release: 50ms}
