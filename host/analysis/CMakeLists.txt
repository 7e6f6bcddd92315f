add_library(wfx_analysis STATIC pair.c)
target_link_libraries(wfx_analysis PUBLIC wfx_base wfx_io)
