pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash>=0.8)

add_library(wfx_batch STATIC batch.c collisions.c digest.c filename.c fingerprint.c fleet.c kit.c
                             records.c list.c manifest.c shift.c prescan.c worker.c worker_chain.c)
target_link_libraries(wfx_batch PUBLIC wfx_engine
                      PRIVATE wfx_plugins PkgConfig::JANSSON PkgConfig::XXHASH)
