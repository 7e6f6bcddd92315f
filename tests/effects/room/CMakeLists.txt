wfx_add_test(room SOURCES room_job.c LIBRARIES wfx_effects wfx_dsp)
wfx_add_portable_wide_sources(test_room ${PROJECT_SOURCE_DIR}/kernels/cpu/room.c)

wfx_add_test_program(gpu_room SOURCES room_job.c ../../gpu/rig.c LIBRARIES wfx_effects)
wfx_add_gpu_test(gpu_room)
