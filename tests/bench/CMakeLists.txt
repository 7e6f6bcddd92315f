add_executable(gpu_bench gpu_bench.c)
target_link_libraries(gpu_bench PRIVATE wfx_engine wfx_effects wfx_preset wfx_base wfx_test_support
                                        PkgConfig::SNDFILE)
add_test(NAME gpu_bench.opencl COMMAND gpu_bench opencl small)
set_tests_properties(gpu_bench.opencl PROPERTIES ENVIRONMENT "${WFX_OPENCL_TEST_ENVIRONMENT}")

# With these two, ./dev gpu-check checks a whole render on a machine that has no scipy.
add_executable(make_demo ${PROJECT_SOURCE_DIR}/scripts/make_demo.c)
target_link_libraries(make_demo PRIVATE PkgConfig::SNDFILE m)
add_executable(residual residual.c)
target_link_libraries(residual PRIVATE wfx_test_support PkgConfig::SNDFILE)
