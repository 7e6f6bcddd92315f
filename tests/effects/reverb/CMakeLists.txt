wfx_add_test(reverb SOURCES reverb_job.c LIBRARIES wfx_effects wfx_api wfx_dsp)

# The 16-lane source, in instructions that any processor runs, takes the baseline's place.
add_executable(test_reverb_wide test_reverb.c reverb_job.c)
wfx_add_simd_level(test_reverb_wide LEVEL baseline LANES 16 FLAGS -Wno-psabi
                   SOURCES ${PROJECT_SOURCE_DIR}/kernels/cpu/network.c)
target_link_libraries(test_reverb_wide PRIVATE wfx_effects wfx_api wfx_dsp wfx_test_support)
add_test(NAME reverb_wide COMMAND test_reverb_wide)

wfx_add_test_program(gpu_reverb SOURCES reverb_job.c ../../gpu/rig.c
                     LIBRARIES wfx_effects wfx_api)
wfx_add_gpu_test(gpu_reverb)

wfx_add_test(reverb_glides TOO_SLOW_FOR_QEMU SOURCES glide_job.c ../../gpu/rig.c
             LIBRARIES wfx_effects wfx_graph wfx_dsp wfx_test_device)
wfx_add_test_program(gpu_reverb_glides SOURCES glide_job.c ../../gpu/rig.c
                     LIBRARIES wfx_effects wfx_graph)
wfx_add_gpu_test(gpu_reverb_glides)

wfx_add_test_program(surround LIBRARIES wfx_test_card)
wfx_add_gpu_test(surround NO_SMALL_CASE)
