pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)

add_library(wfx_preset STATIC builder.c document.c effects.c phrase.c preset.c recipe.c shelf.c
                              value.c words.c)
target_link_libraries(wfx_preset PUBLIC wfx_base PRIVATE PkgConfig::YAML)
