add_library(wfx_card STATIC realtime.c)
target_link_libraries(wfx_card PUBLIC wfx_base Threads::Threads)
