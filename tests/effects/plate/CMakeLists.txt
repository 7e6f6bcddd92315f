wfx_add_test(plate SOURCES plate_job.c LIBRARIES wfx_effects wfx_base wfx_dsp)
wfx_add_portable_wide_sources(test_plate ${PROJECT_SOURCE_DIR}/kernels/cpu/modal.c)

wfx_add_test_program(gpu_plate SOURCES plate_job.c ../../gpu/rig.c LIBRARIES wfx_effects wfx_base)
wfx_add_gpu_test(gpu_plate)
