add_library(wfx_context STATIC cache.c context.c lent_sounds.c scheduler.c self_tests.c services.c)
target_link_libraries(wfx_context PUBLIC wfx_base wfx_device PRIVATE wfx_io)
