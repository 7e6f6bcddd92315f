version: 1
description: Studio echo chamber, 1.5 s, dense and bright, for voices and strings
chain:
  # A small hard room, fed with little bass so that it does not boom.
  - effect: group
    id: send
    wet: -9.5dB
    dry: -0.7dB
    chain:
      - {effect: eq, id: low-cut, type: highpass, freq: 200Hz}
      - {effect: eq, id: treble, type: highshelf, freq: 6kHz, gain: -3dB}
      - effect: room
        walls: plaster
        decay: 1.5s
        low_decay: 1.3s
        high_decay: 0.9s
        predelay: 12ms
        length: 7.3
        breadth: 5.1
        height: 3.6
        wet: 0dB
        dry: off
  # The first reflections land on the attack, and can lift it over full scale.
  - {effect: limiter, ceiling: -0.3dB, release: 50ms}
