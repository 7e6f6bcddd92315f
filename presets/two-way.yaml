version: 1
description: Active two-way speakers, split at 2 kHz; the woofers' outputs come first
chain:
  # A bypass takes out what comes before the crossover, so room correction goes here.
  - {effect: crossover, at: 2kHz, order: 4}
