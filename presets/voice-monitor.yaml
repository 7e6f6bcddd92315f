version: 1
description: Hearing your own voice, evened out and with a little space; no latency
chain:
  - {effect: eq, id: rumble, type: highpass, freq: 70Hz}
  - {effect: eq, id: presence, type: peak, freq: 3.5kHz, gain: 1.5dB, q: 0.8}
  # In parallel, so that quiet words come up and loud ones keep their edge.
  - {effect: compressor, threshold: -24dB, ratio: 4, attack: 3ms, wet: -2.3dB, dry: -3.2dB}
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
  # Catches a shout at once; a limiter would look ahead, and so delay the voice.
  - {effect: compressor, id: peak, threshold: -1dB, ratio: 100, attack: 0.01ms, release: 25ms}
