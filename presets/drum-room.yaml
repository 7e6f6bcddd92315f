version: 1
description: Wooden live room, 0.7 s, compressed, for drums and percussion
chain:
  # Room microphones, compressed so that the room swells after each hit. The kick stays dry.
  - effect: group
    id: send
    wet: -5dB
    dry: -0.7dB
    chain:
      - {effect: eq, id: low-cut, type: highpass, freq: 100Hz}
      - effect: room
        walls: wood
        decay: 0.7s
        low_decay: 0.6s
        high_decay: 0.45s
        predelay: 6ms
        length: 9.5
        breadth: 7
        height: 4.2
        wet: 0dB
        dry: off
      - {effect: compressor, threshold: -26dB, ratio: 4, attack: 1ms, release: 90ms, makeup: 4dB}
  # The first reflections land on the attack, and can lift it over full scale.
  - {effect: limiter, ceiling: -0.3dB, release: 50ms}
