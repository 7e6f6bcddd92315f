add_library(wfx_context STATIC cache.c)
target_link_libraries(wfx_context PUBLIC wfx_base)
