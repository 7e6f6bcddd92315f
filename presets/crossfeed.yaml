version: 1
description: Stereo on headphones, with some of each side's bass in the other ear
chain:
  # Mono goes to both sides, and surround is mixed down.
  - {effect: channels, id: downmix, mix: stereo}
  # Lowering the bass of the side signal gives each ear the other channel's bass, a little late, as
  # a head does with speakers. The mid is untouched, so what is in the centre keeps its tone.
  - {effect: channels, id: midside, mix: midside}
  - {effect: eq, id: feed, type: lowshelf, freq: 450Hz, gain: -10dB, q: 0.48, on: 2}
  - {effect: channels, id: leftright, mix: leftright}
  # Bass that differs in phase between the sides can add up, and so can a downmix.
  - {effect: gain, id: headroom, level: -1.5dB}
  - {effect: limiter, ceiling: -0.3dB}
