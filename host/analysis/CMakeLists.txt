add_library(wfx_analysis STATIC
  acoustics.c decay.c fourier.c is_impulse.c octave.c
  delay.c difference.c channel_reader.c locate.c match.c meter.c pair.c scratch.c stats.c
  gated_loudness.c)
target_link_libraries(wfx_analysis
  PUBLIC wfx_context wfx_io
  PRIVATE wfx_dsp PkgConfig::EBUR128 PkgConfig::SNDFILE)
