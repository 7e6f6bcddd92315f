# The package is pure Python, with the shared library beside it. A wheel has the program too.
if(SKBUILD)
  add_custom_target(wfx_wheel)
  add_dependencies(wfx_wheel wfx_shared warpfx)
  install(FILES $<TARGET_FILE:wfx_shared> DESTINATION warpfx RENAME libwarpfx.so)
  install(TARGETS warpfx DESTINATION warpfx/bin)
  install(PROGRAMS program.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME warpfx)
  return()
endif()

# A build has it in python/, for PYTHONPATH.
set(package ${PROJECT_BINARY_DIR}/python/warpfx)
file(MAKE_DIRECTORY ${package})
file(GLOB modules RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/warpfx warpfx/*.py warpfx/py.typed)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/warpfx/${module} ${package}/${module} SYMBOLIC)
endforeach()
file(CREATE_LINK ../../libwarpfx.so ${package}/libwarpfx.so SYMBOLIC)
