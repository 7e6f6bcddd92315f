version: 1
description: An amp, a cabinet and a room; set amp.model=FILE.nam and cabinet.ir=FILE.wav
chain:
  - {effect: amp}
  - {effect: convolve, id: cabinet, normalize: loudness}
  # A cabinet is captured from close up, and sounds dead with no room around it.
  - effect: group
    id: send
    wet: -14dB
    dry: -0.2dB
    chain:
      - {effect: eq, id: low-cut, type: highpass, freq: 140Hz}
      - effect: reverb
        decay: 0.8s
        predelay: 8ms
        size: 12
        wet: 0dB
        dry: off
