/* All that the output of ptx_to_c includes. */
#ifndef WFX_TESTS_CUDA_DRIVER_KERNEL_RUNTIME_H
#define WFX_TESTS_CUDA_DRIVER_KERNEL_RUNTIME_H

#include <fenv.h>

#include "tests/cuda_driver/access.h"
#include "tests/cuda_driver/arithmetic.h"
#include "tests/cuda_driver/fibers.h"

/* Embeds the file `image`, and adds the program to the stand-in when its library is loaded. */
#define STANDIN_PROGRAM(image, major, minor, kernels, variables)                        \
    __asm__(".pushsection .rodata\nimage_start: .incbin \"" image "\"\n"                \
            "image_end:\n.popsection");                                                 \
    extern __attribute__((visibility("hidden"))) const char image_start[], image_end[]; \
    __attribute__((constructor)) static void add_program(void)                          \
    {                                                                                   \
        static standin_program program = {                                              \
            image_start, image_end, {major, minor}, kernels, variables};                \
        standin_add_program(&program);                                                  \
    }

#endif
