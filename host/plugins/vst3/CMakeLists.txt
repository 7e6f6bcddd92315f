# Steinberg's SDK is C++, and Debian 12 lacks it. DPF carries "travesty", the same interfaces in C.
find_path(WFX_VST3_INCLUDE_DIR travesty/base.h PATHS /usr/share/dpf/distrho/src
          DOC "The folder that holds DPF's VST3 headers, in travesty/")
if(NOT WFX_VST3_INCLUDE_DIR)
  message(FATAL_ERROR "DPF's VST3 headers are missing. Install Debian's dpf-source, or set "
                      "WFX_VST3_INCLUDE_DIR to distrho/src in a copy of DPF.")
endif()

set(sources application.c buses.c curve.c describe.c module.c notes.c parameters.c preset_file.c
            presets.c session.c stream.c text.c vst3.c)
target_sources(wfx_plugins PRIVATE ${sources})
target_include_directories(wfx_plugins SYSTEM PRIVATE ${WFX_VST3_INCLUDE_DIR})
# In those headers, an interface inherits by naming a struct with no member name.
set_source_files_properties(${sources} TARGET_DIRECTORY wfx_plugins
                            PROPERTIES COMPILE_OPTIONS -fms-extensions)
