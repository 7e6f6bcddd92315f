add_library(wfx_render STATIC render.c)
target_link_libraries(wfx_render PUBLIC wfx_api)
