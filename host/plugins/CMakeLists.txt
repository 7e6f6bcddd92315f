find_path(LADSPA_INCLUDE_DIR ladspa.h REQUIRED)

add_library(wfx_plugins STATIC
  adapter.c adapter_path.c file_check.c format.c heartbeat.c hosted.c ladspa.c own_threads.c plugins.c
  search.c settle.c)
target_sources(wfx_plugins PRIVATE
  control_text.c display.c folder_walk.c latency_pad.c quantity.c state_file.c timeline.c)
target_include_directories(wfx_plugins SYSTEM PRIVATE ${LADSPA_INCLUDE_DIR})
target_link_libraries(wfx_plugins PUBLIC wfx_graph PRIVATE wfx_io ${CMAKE_DL_LIBS})

add_subdirectory(lv2)
add_subdirectory(clap)
add_subdirectory(vst3)
add_subdirectory(native)
add_subdirectory(sandbox)
