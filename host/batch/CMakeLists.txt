pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash>=0.8)

add_library(wfx_batch STATIC
  batch.c batch_run.c collisions.c digest.c filename.c fingerprint.c gpus.c list.c manifest.c
  prescan.c records.c worker.c worker_processor.c)
target_link_libraries(wfx_batch PUBLIC wfx_render
                      PRIVATE wfx_plugins PkgConfig::JANSSON PkgConfig::XXHASH)
