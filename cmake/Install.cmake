# What `cmake --install` gives. No installed file names the prefix, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(WFX_INSTALL_CMAKEDIR ${CMAKE_INSTALL_LIBDIR}/cmake/warpfx)
set(packaging ${PROJECT_SOURCE_DIR}/packaging)
set(made ${PROJECT_BINARY_DIR}/packaging)

# Builds all that is installed. `all` would also build the stand-in CUDA driver, which is slow.
add_custom_target(wfx_installed)
add_dependencies(wfx_installed wfx_shared wfx_static)

install(TARGETS wfx_shared wfx_static wfx_effect EXPORT warpfx
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES host/include/warpfx/warpfx.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/warpfx)
install(DIRECTORY presets DESTINATION ${CMAKE_INSTALL_DATADIR}/warpfx)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
# They lie as in the source tree, where the pages' links and paths expect them.
install(DIRECTORY cluster docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
include(cmake/InstallEffectSdk.cmake)

install(EXPORT warpfx NAMESPACE warpfx:: FILE warpfxTargets.cmake
        DESTINATION ${WFX_INSTALL_CMAKEDIR})
# The API only grows, so any later version will do.
write_basic_package_version_file(${made}/warpfxConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${packaging}/warpfxConfig.cmake ${made}/warpfxConfigVersion.cmake
        DESTINATION ${WFX_INSTALL_CMAKEDIR})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
           OUTPUT_VARIABLE include_from_lib)
list(JOIN WFX_LINK_FLAGS " " private_libs)
configure_file(${packaging}/warpfx.pc.in ${made}/warpfx.pc @ONLY)
install(FILES ${made}/warpfx.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(TARGET wfx_lv2)
  # Hosts look in lib/lv2, also where libraries go in lib/x86_64-linux-gnu.
  string(REGEX REPLACE "^(lib[^/]*)/.*" "\\1" lib ${CMAKE_INSTALL_LIBDIR})
  set(WFX_INSTALL_LV2DIR ${lib}/lv2 CACHE STRING "Where warpfx.lv2 is installed")
  add_dependencies(wfx_installed wfx_lv2)
  install(TARGETS wfx_lv2 DESTINATION ${WFX_INSTALL_LV2DIR}/warpfx.lv2)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/lv2/warpfx.lv2 DESTINATION ${WFX_INSTALL_LV2DIR}
          PATTERN warpfx.so EXCLUDE)
endif()

if(WFX_PROGRAM)
  add_dependencies(wfx_installed warpfx)
  install(TARGETS warpfx)
  install(FILES ${packaging}/completion.sh RENAME warpfx
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  # systemd looks here under /usr, /usr/local and ~/.local alike.
  install(FILES ${packaging}/warpfx@.service DESTINATION ${CMAKE_INSTALL_DATADIR}/systemd/user)
endif()

# The manual is what the program says of itself, so it takes a program that runs here.
if(WFX_PROGRAM AND NOT CMAKE_CROSSCOMPILING)
  add_custom_command(
    OUTPUT ${made}/warpfx.1.gz
    COMMAND bash ${packaging}/manual.sh $<TARGET_FILE:warpfx> ${made}/warpfx.1
    COMMAND gzip -9nf ${made}/warpfx.1
    DEPENDS warpfx ${packaging}/manual.sh ${packaging}/warpfx.1.in
    VERBATIM)
  add_custom_target(wfx_manual ALL DEPENDS ${made}/warpfx.1.gz)
  add_dependencies(wfx_installed wfx_manual)
  install(FILES ${made}/warpfx.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
