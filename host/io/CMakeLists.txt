pkg_check_modules(SNDFILE REQUIRED IMPORTED_TARGET GLOBAL sndfile>=1.1.0)

add_library(wfx_io STATIC chunks.c clip.c clip_resample.c container.c decoder.c decoder_shares.c
                          format.c header.c losses.c metadata.c reader.c sink.c source.c staged.c
                          surround.c tags.c taps.c taps_text.c text.c transfer_chunks.c
                          transfer_ixml.c transfer_tags.c wave.c writer.c)
target_link_libraries(wfx_io PUBLIC wfx_base PRIVATE wfx_pcm PkgConfig::SNDFILE PkgConfig::SOXR)
