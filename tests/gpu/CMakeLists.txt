wfx_add_test(shared_banks)

wfx_add_test_program(gpu_convolver SOURCES convolver_job.c rig.c
                     LIBRARIES wfx_effects wfx_context wfx_base)
wfx_add_gpu_test(gpu_convolver)

wfx_add_test_program(convolver_parts SOURCES convolver_job.c rig.c
                     LIBRARIES wfx_effects wfx_context wfx_base)
wfx_add_gpu_test(convolver_parts NO_SMALL_CASE)

wfx_add_test_program(gpu_amp SOURCES convolver_job.c rig.c
                     LIBRARIES wfx_test_amp_models wfx_context wfx_base)
wfx_add_gpu_test(gpu_amp)

wfx_add_test_program(gpu_mix SOURCES rig.c LIBRARIES wfx_gpu_programs)
wfx_add_gpu_test(gpu_mix)

wfx_add_test_program(gpu_stagger SOURCES convolver_job.c rig.c LIBRARIES wfx_test_card wfx_context)
wfx_add_gpu_test(gpu_stagger)

if(WFX_HAVE_CUDA AND NOT WFX_SANITIZE AND NOT WFX_SANITIZE_THREADS)
  add_test(NAME registers COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_registers.py
           ${WFX_NVCC} ${PROJECT_BINARY_DIR}/gpu)
  set_tests_properties(registers PROPERTIES LABELS extended)
endif()

# The trace borrows ThreadSanitizer's calls. Unoptimised, an access in the source stays one access.
if(NOT WFX_SANITIZE_THREADS)
  wfx_add_test(gpu_shapes SOURCES idle_gpu.c trace.c traced_kernels.c ../realtime/mock_device.c
               LIBRARIES wfx_test_fixtures wfx_test_amp_models)
  target_link_options(test_gpu_shapes PRIVATE LINKER:--wrap=wfx_device_open
                      LINKER:--wrap=wfx_partition_taps,--wrap=wfx_run_self_test
                      LINKER:--wrap=wfx_memory_limit)
  set_source_files_properties(traced_kernels.c PROPERTIES
                              COMPILE_OPTIONS "-fno-sanitize=all;-fsanitize=thread;-O0;-w")
endif()
