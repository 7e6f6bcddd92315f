# Drivers are opened at run time, so only their headers are needed here.
find_path(WFX_OPENCL_INCLUDE CL/cl.h DOC "The folder of CL/cl.h (opencl-c-headers)" REQUIRED)

add_library(wfx_device STATIC cache.c cuda_code.c driver.c gauge.c memory_pool.c open.c opencl.c
            opencl_driver.c rates.c timeout.c)
wfx_add_gpu_program(wfx_device gauge gauge.cl)
target_compile_definitions(wfx_device PRIVATE WFX_VERSION="${PROJECT_VERSION}")
target_include_directories(wfx_device SYSTEM PRIVATE ${WFX_OPENCL_INCLUDE})
target_link_libraries(wfx_device PUBLIC wfx_base PRIVATE ${CMAKE_DL_LIBS})
if(WFX_HAVE_CUDA)
  target_sources(wfx_device PRIVATE cuda.c cuda_context.c cuda_driver.c cuda_graph.c)
  target_include_directories(wfx_device SYSTEM PRIVATE ${WFX_CUDA_INCLUDE})
else()
  target_sources(wfx_device PRIVATE cuda_absent.c)
endif()
