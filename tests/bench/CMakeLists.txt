pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.13)
add_executable(gpu_bench gpu_bandwidth.c gpu_bench.c gpu_chain.c gpu_change.c gpu_live.c
                         gpu_offline.c gpu_responses.c gpu_support.c gpu_tensors.c)
wfx_add_gpu_program(gpu_bench copy gpu_copy.cl)
add_dependencies(gpu_bench warpfx wfx_shared)
target_compile_definitions(gpu_bench PRIVATE WARPFX_PROGRAM="$<TARGET_FILE:warpfx>"
                           PEERS_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/gpu_peers.py"
                           TENSORS_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/gpu_tensors.py"
                           PYTHON_PACKAGE="${PROJECT_BINARY_DIR}/python")
target_link_libraries(gpu_bench PRIVATE wfx_card wfx_api wfx_effects wfx_test_amp_models
                                        PkgConfig::JANSSON)
add_test(NAME gpu_bench.opencl COMMAND gpu_bench opencl small)
set_tests_properties(gpu_bench.opencl PROPERTIES ENVIRONMENT "${WFX_OPENCL_TEST_ENVIRONMENT}")

# With these two, ./dev gpu-check checks a whole render on a machine that has no scipy.
add_executable(make_demo ${PROJECT_SOURCE_DIR}/scripts/make_demo.c)
target_link_libraries(make_demo PRIVATE PkgConfig::SNDFILE m)
add_executable(residual residual.c)
target_link_libraries(residual PRIVATE wfx_test_support PkgConfig::SNDFILE)

add_executable(peaks peaks.c peak_work.c)
wfx_add_simd_sources(peaks peak_loops.c)
target_link_libraries(peaks PRIVATE wfx_dsp wfx_pcm wfx_base m)

add_library(live_harness OBJECT live_harness.c)
target_include_directories(live_harness PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(live_harness PUBLIC PkgConfig::SNDFILE Threads::Threads)
add_executable(live_warpfx live_warpfx.c)
target_link_libraries(live_warpfx PRIVATE live_harness wfx_api)

# Optional, because ./dev gpu-check builds the tests on machines that have only the bundle.
find_path(WFX_ZITA_INCLUDE zita-convolver.h DOC "The folder of zita-convolver.h")
if(WFX_ZITA_INCLUDE)
  add_executable(live_zita live_zita.cpp)
  target_include_directories(live_zita SYSTEM PRIVATE ${WFX_ZITA_INCLUDE})
  target_link_libraries(live_zita PRIVATE live_harness zita-convolver fftw3f)
endif()
