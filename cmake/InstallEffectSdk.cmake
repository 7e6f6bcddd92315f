# Installs what the author of a plugin needs.
set(headers bus.h counts.h gpu.h host.h layout.h limits.h param.h plan.h plugin.h ramp.h status.h)
list(TRANSFORM headers PREPEND host/include/warpfx/)
install(FILES ${headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/warpfx)
install(FILES cmake/GpuCBuild.cmake cmake/GpuEmbed.cmake cmake/GpuInline.cmake
              cmake/GpuPrograms.cmake cmake/WarpfxPlugin.cmake cmake/nvrtc_to_ptx.py
              kernels/gpu/dialect.h
        DESTINATION ${WFX_INSTALL_CMAKEDIR})
