wfx_add_test(shared_banks)

wfx_add_test_program(gpu_convolver SOURCES convolver_job.c rig.c LIBRARIES wfx_effects wfx_base)
wfx_add_gpu_test(gpu_convolver)

wfx_add_test_program(gpu_mix SOURCES rig.c LIBRARIES wfx_gpu_programs)
wfx_add_gpu_test(gpu_mix all) # Oclgrind can afford every case
