find_path(LADSPA_INCLUDE_DIR ladspa.h REQUIRED)

add_library(wfx_plugins STATIC
  adapter.c adapter_path.c channel_table.c control_text.c display.c file_check.c folder_walk.c
  format.c heartbeat.c hosted.c ladspa.c latency_pad.c own_threads.c plugins.c quantity.c settle.c
  state_file.c timeline.c)
target_include_directories(wfx_plugins SYSTEM PRIVATE ${LADSPA_INCLUDE_DIR})
target_link_libraries(wfx_plugins PUBLIC wfx_graph PRIVATE wfx_io ${CMAKE_DL_LIBS})

add_subdirectory(lv2)
add_subdirectory(clap)
add_subdirectory(vst3)
add_subdirectory(native)
add_subdirectory(sandbox)
