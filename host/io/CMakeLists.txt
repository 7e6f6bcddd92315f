pkg_check_modules(SNDFILE REQUIRED IMPORTED_TARGET GLOBAL sndfile>=1.1.0)
# libsndfile loads these too, so they cost nothing at the start.
pkg_check_modules(CODECS REQUIRED IMPORTED_TARGET flac libmpg123>=1.27 ogg vorbis vorbisenc)
pkg_check_modules(TAGLIB REQUIRED IMPORTED_TARGET taglib>=1.12)

add_library(wfx_taglib MODULE taglib.cpp)
target_include_directories(wfx_taglib PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_features(wfx_taglib PRIVATE cxx_std_17)
target_link_libraries(wfx_taglib PRIVATE PkgConfig::TAGLIB)
if(TAGLIB_VERSION VERSION_LESS 2)
  set(WFX_TAGLIB_PACKAGE libtag1v5 CACHE INTERNAL "")
else()
  set(WFX_TAGLIB_PACKAGE libtag2 CACHE INTERNAL "")
endif()

add_library(wfx_io STATIC
  chunks.c container.c format.c staged.c surround.c text.c

  # Reading.
  clip.c clip_resample.c codec.c codec_ffmpeg.c codec_flac.c codec_mpeg.c codec_ogg.c
  codec_sndfile.c codec_wave.c decoder.c ffmpeg.c inputs.c opus_timing.c reader.c source.c taps.c
  taps_text.c

  # Writing.
  bitrate.c encoder.c peak_limiter.c sink.c sound_copy.c vorbis.c wave.c writer.c writer_finish.c
  writer_held.c

  # Metadata.
  losses.c metadata.c tag_keys.c tag_settings.c taglib_load.c tags_read.c tags_write.c
  metadata_chunks.c metadata_cues.c metadata_ixml.c)
target_link_libraries(wfx_io PUBLIC wfx_base
  PRIVATE wfx_pcm PkgConfig::CODECS PkgConfig::JANSSON PkgConfig::SNDFILE PkgConfig::SOXR ${CMAKE_DL_LIBS})

set(object ${CMAKE_CURRENT_BINARY_DIR}/libwfx_taglib.so)
set_target_properties(wfx_taglib PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(wfx_io wfx_taglib)
set_source_files_properties(taglib_load.c PROPERTIES OBJECT_DEPENDS ${object}
                            COMPILE_DEFINITIONS WFX_TAGLIB_OBJECT="${object}")
set_source_files_properties(tags_read.c PROPERTIES
                            COMPILE_DEFINITIONS WFX_TAGLIB_PACKAGE="${WFX_TAGLIB_PACKAGE}")
