# find_package(warpfx) gives warpfx::warpfx (shared), warpfx::static, and for plugins
# warpfx::effect and the helper.
include("${CMAKE_CURRENT_LIST_DIR}/warpfxTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/WarpfxPlugin.cmake")
