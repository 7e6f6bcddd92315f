option(WFX_CUDA_STANDIN "Test the CUDA back end on a stand-in driver too" ON)
if(NOT WFX_HAVE_CUDA OR NOT WFX_CUDA_STANDIN)
  return()
endif()
include(Standin.cmake)

# These link the stand-in, and so call it and read its counts directly.
add_library(wfx_standin_rig STATIC rig.c)
wfx_add_gpu_program(wfx_standin_rig probes probes.cl)
target_include_directories(wfx_standin_rig SYSTEM PUBLIC ${WFX_CUDA_INCLUDE})
target_link_libraries(wfx_standin_rig PUBLIC wfx_cuda_standin wfx_test_support Threads::Threads)
wfx_add_test(standin_memory LIBRARIES wfx_standin_rig)
wfx_add_test(standin_order LIBRARIES wfx_standin_rig)
wfx_add_test(standin_rules LIBRARIES wfx_standin_rig)
wfx_add_test(cuda_failures LIBRARIES wfx_standin_rig wfx_device)
wfx_add_test(cuda_graphs LIBRARIES wfx_standin_rig wfx_device)
set_tests_properties(standin_memory standin_order standin_rules cuda_failures cuda_graphs
                     PROPERTIES ENVIRONMENT_MODIFICATION
                     LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:wfx_cuda_standin>)
