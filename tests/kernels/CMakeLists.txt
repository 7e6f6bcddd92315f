wfx_add_test(simd LIBRARIES wfx_effects wfx_api wfx_dsp wfx_test_amp_models)
wfx_add_test(bus_kernels LIBRARIES wfx_dsp)
wfx_add_test(true_peak LIBRARIES wfx_dsp)
wfx_add_test(resampler_pair LIBRARIES wfx_base wfx_dsp)
wfx_add_test(denormals LIBRARIES wfx_dsp)

# qemu lists the instructions that it runs. Only the kernels are built to fuse a multiply and an add.
if(CMAKE_CROSSCOMPILING_EMULATOR MATCHES qemu-aarch64)
  add_test(NAME neon COMMAND test_denormals)
  set_tests_properties(neon PROPERTIES LABELS arm ENVIRONMENT QEMU_LOG=in_asm
                                       PASS_REGULAR_EXPRESSION "fmla +v[0-9]+\\.4s")
endif()

# The AVX-512 level's 16-lane source, in instructions that any x86-64 processor runs. Its tables
# take the place of the library's.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_executable(test_simd_wide test_simd.c)
  set(cpu ${PROJECT_SOURCE_DIR}/kernels/cpu)
  wfx_add_simd_level(test_simd_wide LEVEL avx512 LANES 16 FLAGS -Wno-psabi
                     SOURCES ${cpu}/bus.c
                             ${cpu}/exp_log.c ${cpu}/fft.c ${cpu}/fir.c ${cpu}/mix.c
                             ${cpu}/multiply.c ${cpu}/neural.c)
  target_compile_definitions(test_simd_wide PRIVATE PORTABLE_WIDE)
  target_link_options(test_simd_wide PRIVATE LINKER:--wrap=wfx_simd_level)
  target_link_libraries(test_simd_wide PRIVATE wfx_effects wfx_api wfx_dsp wfx_test_support
                        wfx_test_amp_models)
  add_test(NAME simd_wide COMMAND test_simd_wide)
endif()
