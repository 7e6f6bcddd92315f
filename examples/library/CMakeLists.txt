cmake_minimum_required(VERSION 3.22)
project(echo LANGUAGES C)

find_package(warpfx 0.1 REQUIRED)
add_executable(echo echo.c)
target_link_libraries(echo PRIVATE warpfx::warpfx)
