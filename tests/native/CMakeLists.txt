set(example ${PROJECT_SOURCE_DIR}/examples/plugin)
warpfx_add_plugin(ensemble SOURCES ${example}/ensemble.c KERNELS ${example}/ensemble.cl)
warpfx_add_plugin(probe SOURCES probe.c KERNELS probe.cl)
warpfx_add_plugin(complete SOURCES complete.c KERNELS probe.cl)
warpfx_add_plugin(keyed SOURCES keyed.c KERNELS keyed.cl)
target_include_directories(complete PRIVATE ${PROJECT_SOURCE_DIR})

wfx_add_test(native_loader SOURCES ../graph/round_trip.c LIBRARIES wfx_test_direct)
target_compile_definitions(test_native_loader PRIVATE COMPLETE="$<TARGET_FILE:complete>"
                                                      FOLDER="$<TARGET_FILE_DIR:complete>")
add_dependencies(test_native_loader complete probe)

wfx_add_test_program(native_glide SOURCES ../gpu/rig.c LIBRARIES wfx_test_direct)
target_compile_definitions(test_native_glide PRIVATE EXAMPLE="$<TARGET_FILE:ensemble>")
add_dependencies(test_native_glide ensemble)
wfx_add_gpu_test(native_glide)

wfx_add_test_program(native_abilities LIBRARIES wfx_test_fixtures)
target_compile_definitions(test_native_abilities PRIVATE KEYED="$<TARGET_FILE:keyed>"
                                                         PROBE="$<TARGET_FILE:probe>")
add_dependencies(test_native_abilities keyed probe)
wfx_add_gpu_test(native_abilities NO_SMALL_CASE)

wfx_add_test(abi)
wfx_add_test(layout LIBRARIES wfx_test_fixtures)

wfx_add_test(native_choice LIBRARIES wfx_test_fixtures wfx_plugins)
target_link_options(test_native_choice PRIVATE
                    LINKER:--wrap=wfx_device_describe,--wrap=wfx_device_open)
target_compile_definitions(test_native_choice PRIVATE EXAMPLE="$<TARGET_FILE:ensemble>")
add_dependencies(test_native_choice ensemble)

# The simulated card, with the example in place of the built-in effects.
wfx_add_test_program(native_live LIBRARIES wfx_test_card wfx_plugins)
target_compile_definitions(test_native_live PRIVATE EXAMPLE="$<TARGET_FILE:ensemble>")
add_dependencies(test_native_live ensemble)
wfx_add_gpu_test(native_live)
if(NOT WFX_SANITIZE AND NOT WFX_SANITIZE_THREADS)
  wfx_add_test(native_audit SOURCES ../realtime/audit.c LIBRARIES wfx_test_card)
  target_compile_definitions(test_native_audit PRIVATE EXAMPLE="$<TARGET_FILE:ensemble>")
  add_dependencies(test_native_audit ensemble)
endif()
