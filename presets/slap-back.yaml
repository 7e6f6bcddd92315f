version: 1
description: One tape-like repeat at 110 ms, for vocals and guitar
chain:
  # The repeat is thinner and darker than the source, as it is from tape.
  - effect: group
    id: send
    wet: -6.5dB
    dry: -1.1dB
    chain:
      - {effect: eq, id: low-cut, type: highpass, freq: 180Hz}
      - effect: delay
        time: 110ms
        feedback: 0
        damping: 3.5kHz
        wet: 0dB
        dry: off
