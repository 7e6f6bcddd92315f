# Debian 12 packages no CLAP headers but those that DPF carries, which are enough.
find_path(WFX_CLAP_INCLUDE_DIR clap/entry.h PATHS /usr/share/dpf/distrho/src
          DOC "The folder that holds CLAP's headers, in clap/")
if(NOT WFX_CLAP_INCLUDE_DIR)
  message(FATAL_ERROR "CLAP's headers are missing. Install your system's package of them (clap-dev, "
                      "clap-devel or clap) or Debian's dpf-source, or set WFX_CLAP_INCLUDE_DIR.")
endif()

target_sources(wfx_plugins PRIVATE buses.c clap.c describe.c events.c library.c session.c timers.c)
target_include_directories(wfx_plugins SYSTEM PRIVATE ${WFX_CLAP_INCLUDE_DIR})
target_compile_definitions(wfx_plugins PRIVATE WFX_CLAP_HOST_VERSION="${PROJECT_VERSION}")
target_link_libraries(wfx_plugins PRIVATE wfx_base ${CMAKE_DL_LIBS})
