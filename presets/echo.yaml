version: 1
description: Ping-pong echoes at 375 ms, a dotted eighth at 120 BPM
chain:
  # Each repeat is darker than the last, and a little reverb sets them back.
  # For another tempo, the time is 45000 ms divided by the BPM.
  - effect: group
    id: send
    wet: -6dB
    dry: -0.8dB
    chain:
      - {effect: eq, id: low-cut, type: highpass, freq: 220Hz}
      - effect: delay
        time: 375ms
        feedback: 0.45
        damping: 4kHz
        pingpong: on
        wet: 0dB
        dry: off
      - {effect: reverb, decay: 1.2s, size: 25, lines: 32, wet: -12dB, dry: 0dB}
