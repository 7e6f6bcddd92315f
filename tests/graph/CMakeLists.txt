foreach(name values words presets)
  wfx_add_test(${name} SOURCES fixture.c LIBRARIES wfx_graph)
endforeach()
