set(example ${PROJECT_SOURCE_DIR}/examples/plugin)
warpfx_add_plugin(ensemble SOURCES ${example}/ensemble.c KERNELS ${example}/ensemble.cl)
warpfx_add_plugin(probe SOURCES probe.c KERNELS probe.cl)

wfx_add_test(abi)
wfx_add_test(layout LIBRARIES wfx_test_fixtures)

wfx_add_test(native_choice LIBRARIES wfx_test_fixtures wfx_plugins)
target_link_options(test_native_choice PRIVATE
                    LINKER:--wrap=wfx_device_describe,--wrap=wfx_device_open)
target_compile_definitions(test_native_choice PRIVATE EXAMPLE="$<TARGET_FILE:ensemble>")
add_dependencies(test_native_choice ensemble)

# The simulated card, with the example in place of the built-in effects.
wfx_add_test_program(native_live LIBRARIES wfx_test_card wfx_plugins)
target_link_options(test_native_live PRIVATE LINKER:--wrap=test_spec)
target_compile_definitions(test_native_live PRIVATE EXAMPLE="$<TARGET_FILE:ensemble>")
add_dependencies(test_native_live ensemble)
wfx_add_gpu_test(native_live)
if(NOT WFX_SANITIZE AND NOT WFX_SANITIZE_THREADS)
  wfx_add_test(native_audit SOURCES ../realtime/audit.c LIBRARIES wfx_test_fixtures wfx_plugins)
  target_compile_definitions(test_native_audit PRIVATE EXAMPLE="$<TARGET_FILE:ensemble>")
  add_dependencies(test_native_audit ensemble)
endif()
