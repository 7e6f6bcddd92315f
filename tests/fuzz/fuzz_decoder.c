/* A sound file of any codec but ffmpeg, from a file and from a pipe. Its samples are finite, and a
 * refusal names it. */
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "host/base/memory.h"
#include "host/io/decoder.h"
#include "tests/fuzz/fuzz.h"

#define NAME "input"

enum { FRAMES = 256, MAX_READS = 64 };

static wfx_status read_samples(wfx_decoder *decoder, wfx_error *err)
{
    const wfx_bus bus = wfx_memory_bus(WFX_DOMAIN_F32, decoder->info.channels, FRAMES);
    wfx_status status = WFX_OK;
    size_t got = FRAMES;
    for (size_t reads = 0; reads < MAX_READS && status == WFX_OK && got == FRAMES; reads++) {
        status = wfx_decoder_read(decoder, bus, FRAMES, &got, err);
        for (size_t i = 0; i < got; i++)
            fuzz_require(isfinite(bus.f32[i]));
    }
    wfx_memory_release(bus.f32);
    return status;
}

static void check(wfx_status status, wfx_decoder *decoder, wfx_error *err)
{
    if (status == WFX_OK)
        status = read_samples(decoder, err);
    fuzz_require(status == WFX_OK || strstr(err->message, NAME));
    wfx_decoder_close(decoder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    wfx_decoder *decoder;
    wfx_error err = {""};
    fuzz_enter_empty_folder();
    fuzz_write(NAME, data, size);
    wfx_status status = wfx_decoder_open(NAME, &decoder, &err);
    check(status, decoder, &err);

    /* What the pipe has no room for is left out. */
    int ends[2];
    fuzz_require(pipe2(ends, O_NONBLOCK) == 0 && write(ends[1], data, size) >= 0);
    close(ends[1]);
    status = wfx_decoder_open_pipe(ends[0], NAME, &decoder, &err);
    check(status, decoder, &err);
    return 0;
}
