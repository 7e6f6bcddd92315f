add_library(wfx_base STATIC audio_ring.c backend.c cgroup.c folders.c listener.c memory.c
                            shared_library.c tail.c)
target_link_libraries(wfx_base PUBLIC wfx_abi Threads::Threads PRIVATE m ${CMAKE_DL_LIBS})
