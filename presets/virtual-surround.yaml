version: 1
description: Stereo, 5.1 or 7.1 on headphones, as if from speakers around you
chain:
  # For another head, set binaural.sofa or binaural.hrir. A head tracker moves binaural.yaw.
  - {effect: binaural}
  # Every speaker reaches both ears, so the channels add up.
  - {effect: gain, id: headroom, level: -6dB}
  - {effect: limiter, ceiling: -0.3dB}
