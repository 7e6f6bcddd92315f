version: 1
description: "A voice in its own headphones: evened out, with a little space; no latency"
chain:
  - {effect: eq, id: rumble, type: highpass, freq: 70Hz}
  - {effect: eq, id: presence, type: peak, freq: 3.5kHz, gain: 1.5dB, q: 0.8}
  - {effect: compressor, threshold: -20dB, ratio: 2.5, attack: 3ms, release: 120ms, makeup: 2dB}
  # Enough reverb to sing to, with no modulation to blur the pitch.
  - effect: group
    id: send
    wet: -15dB
    dry: 0dB
    chain:
      - {effect: eq, id: low-cut, type: highpass, freq: 250Hz}
      - {effect: eq, id: high-cut, type: lowpass, freq: 7kHz}
      - effect: reverb
        decay: 1.1s
        predelay: 25ms
        size: 22
        modulation: 0
        wet: 0dB
        dry: off
