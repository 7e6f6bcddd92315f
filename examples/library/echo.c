/* Sends a click through an echo, and prints where it comes out. */
#include <stdio.h>

#include <warpfx/warpfx.h>

enum { RATE_HZ = 48000, BLOCK_FRAMES = 512 };

int main(void)
{
    const char *words[] = {"delay", "time=250ms", "feedback=0", "wet=-6dB", NULL};
    wfx_config *config = NULL;
    wfx_processor *processor = NULL;
    uint64_t latency = 0, tail = 0;

    /* WFX_OK is 0, so the first failure ends the sequence. */
    int failed = wfx_config_create(&config) || wfx_config_add_words(config, words) ||
                 wfx_processor_create_offline(config, RATE_HZ, 1, 0, &processor) ||
                 wfx_processor_set_number(processor, "delay.wet", -20, "dB") ||
                 wfx_processor_get(processor, WFX_FIGURE_LATENCY_FRAMES, &latency) ||
                 wfx_processor_get(processor, WFX_FIGURE_TAIL_FRAMES, &tail);

    /* One frame of input, then silence until the latency and the tail are out. */
    for (uint64_t done = 0; !failed && done < 1 + latency + tail; done += BLOCK_FRAMES) {
        float samples[BLOCK_FRAMES] = {done == 0 ? 1.0f : 0.0f};
        const float *in[] = {samples};
        float *out[] = {samples};
        failed = wfx_processor_process(processor, in, out, BLOCK_FRAMES) != WFX_OK;
        for (size_t i = 0; i < BLOCK_FRAMES && !failed; i++)
            if (samples[i] > 0.01f)
                printf("%.3f s: %.2f\n", (double)(done + i - latency) / RATE_HZ, samples[i]);
    }

    if (failed)
        fprintf(stderr, "echo: %s\n", wfx_last_error());
    wfx_processor_destroy(processor);
    wfx_config_destroy(config);
    return failed;
}
