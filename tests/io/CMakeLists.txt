wfx_add_test(pcm LIBRARIES wfx_pcm)
wfx_test_on_arm(pcm)
wfx_add_portable_wide_sources(test_pcm ${PROJECT_SOURCE_DIR}/kernels/cpu/pcm/convert.c)

add_library(wfx_test_files STATIC files.c)
target_link_libraries(wfx_test_files PUBLIC wfx_io wfx_test_support PkgConfig::SNDFILE)

wfx_add_test(clips LIBRARIES wfx_test_files)
wfx_add_test(formats LIBRARIES wfx_test_files)
wfx_add_test(output LIBRARIES wfx_test_files)
target_compile_definitions(test_formats
                           PRIVATE SHARED_FORMATS="${PROJECT_SOURCE_DIR}/../shared/audio/formats")
