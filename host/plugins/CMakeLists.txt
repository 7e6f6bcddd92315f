find_path(LADSPA_INCLUDE_DIR ladspa.h REQUIRED)

file(GLOB native_sources CONFIGURE_DEPENDS native*.c)
add_library(wfx_plugins STATIC adapter.c adapter_path.c folders.c hosted.c ladspa.c plugins.c
                               ${native_sources})
target_include_directories(wfx_plugins SYSTEM PRIVATE ${LADSPA_INCLUDE_DIR})
target_link_libraries(wfx_plugins PUBLIC wfx_preset PRIVATE ${CMAKE_DL_LIBS})

file(GLOB formats CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(format lv2 clap)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${format}/CMakeLists.txt)
    add_subdirectory(${format})
  else()
    target_sources(wfx_plugins PRIVATE absent.c)
    target_compile_definitions(wfx_plugins PRIVATE NO_${format})
  endif()
endforeach()
