cmake_minimum_required(VERSION 3.22)
project(ensemble LANGUAGES C)

find_package(warpfx REQUIRED)
warpfx_add_plugin(ensemble SOURCES ensemble.c KERNELS ensemble.cl)
