# Under pip: takes NVIDIA's compilers from the packages that pyproject.toml requires. Where those are
# absent, as they may be with --no-build-isolation, the system's are looked for as usual.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import nvidia; print(*nvidia.__path__, sep=';')"
                OUTPUT_VARIABLE folders OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_program(WFX_NVCC nvcc PATHS ${folders} PATH_SUFFIXES cu13/bin NO_DEFAULT_PATH)
find_library(WFX_NVRTC libnvrtc.so.12 PATHS ${folders} PATH_SUFFIXES cuda_nvrtc/lib NO_DEFAULT_PATH)
