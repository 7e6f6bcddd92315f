add_library(wfx_measure STATIC
  arrival.c calibration.c clipping.c deconvolve.c measurement.c noise_fade.c sweep.c timing.c)
target_link_libraries(wfx_measure PUBLIC wfx_analysis PRIVATE wfx_effects PkgConfig::SOXR)
