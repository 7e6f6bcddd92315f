version: 1
description: Air around a dry recording, 0.4 s, with no tail to notice
chain:
  # Mostly early reflections, which give a place and a width and leave the gaps clear.
  - effect: group
    id: send
    wet: -9dB
    dry: -0.3dB
    chain:
      - {effect: eq, id: low-cut, type: highpass, freq: 160Hz}
      - {effect: eq, id: high-cut, type: lowpass, freq: 7.8kHz}
      - effect: room
        decay: 0.4s
        low_decay: 0.35s
        high_decay: 0.28s
        predelay: 4ms
        length: 6.4
        breadth: 4.7
        height: 3
        wet: 0dB
        dry: off
  # The first reflections land on the attack, and can lift it over full scale.
  - {effect: limiter, ceiling: -0.3dB, release: 50ms}
