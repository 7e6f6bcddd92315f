add_library(wfx_test_instance STATIC instance.c)
target_link_libraries(wfx_test_instance PUBLIC wfx_effects wfx_api wfx_test_support)

add_library(wfx_test_amp_models STATIC amp_models.c)
target_link_libraries(wfx_test_amp_models PUBLIC wfx_effects)

wfx_add_test(random_glides LIBRARIES wfx_test_instance)
wfx_add_test(restarts LIBRARIES wfx_test_instance)
