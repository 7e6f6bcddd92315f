# `cpack` makes one .deb of all that is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME warpfx)
set(CPACK_PACKAGE_VERSION ${warpfx_VERSION})
set(CPACK_PACKAGE_CONTACT "The warpfx authors" CACHE STRING "The maintainer that the .deb names")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "audio effects host for the CPU and GPU")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "warpfx runs convolution, reverbs and other effects, and LV2, LADSPA and CLAP
plugins, on sound files or live. This package holds the program, the C
library, LV2 plugins for a DAW, and what it takes to write a plugin.")
set(CPACK_DEBIAN_PACKAGE_SECTION sound)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_STRIP_FILES ON)

# GPU drivers are opened at run time, and warpfx works without them. The OpenCL loader is small and
# serves every vendor; NVIDIA's driver comes under many names, and whoever has the GPU has it.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These too are opened or run only when a job needs them, so no tool finds them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "${WFX_TAGLIB_PACKAGE}, ${WFX_WEBSOCKETS_PACKAGE}, libnetcdf19 | libnetcdf22, libmysofa1, libportaudio2")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ocl-icd-libopencl1 | libopencl1, ffmpeg")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "opencl-icd, jackd, pipewire, wireplumber, rtkit, bash-completion")

set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
