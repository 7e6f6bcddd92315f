add_library(wfx_gpu_programs STATIC)
target_link_libraries(wfx_gpu_programs PUBLIC wfx_abi)
wfx_add_gpu_program(wfx_gpu_programs convolver convolver.cl)
wfx_add_gpu_program(wfx_gpu_programs mix mix.cl)
