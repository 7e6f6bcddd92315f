/* A sound file as the response of an effect: an IR, or a HeSuVi head. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/render.h"

enum { RATE_HZ = 8000 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_enter_empty_folder();
    fuzz_write("ir.wav", data, size);
    fuzz_render(
        (const char *[]){"convolve", "ir=ir.wav", "start=onset", "normalize=loudness", NULL},
        RATE_HZ, 2);
    fuzz_render((const char *[]){"binaural", "hrir=ir.wav", NULL}, RATE_HZ, 6);
    return 0;
}
