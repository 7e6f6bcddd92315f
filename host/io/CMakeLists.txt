pkg_check_modules(SNDFILE REQUIRED IMPORTED_TARGET GLOBAL sndfile>=1.1.0)
pkg_check_modules(SOXR REQUIRED IMPORTED_TARGET soxr)

add_library(wfx_io STATIC clip.c clip_resample.c container.c decoder.c format.c header.c metadata.c
                          reader.c sink.c writer.c)
target_link_libraries(wfx_io PUBLIC wfx_base PRIVATE wfx_pcm PkgConfig::SNDFILE PkgConfig::SOXR)
