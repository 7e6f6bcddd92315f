/* A real-time processor of the shared library, on an audio thread that is watched. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/api/rig.h"
#include "tests/realtime/audit.h"

enum { BLOCK_FRAMES = 64, TAPS = 20000 };

typedef struct player {
    wfx_processor *processor;
    unsigned failures;
} player;

static void play(void *context)
{
    player *self = context;
    for (size_t frames = 0; frames < 3 * BLOCK_FRAMES; frames++) {
        float samples[3 * BLOCK_FRAMES] = {0.1f};
        self->failures += wfx_processor_process(self->processor, (const float *[]){samples},
                                                (float *[]){samples}, frames) != WFX_OK;
    }
}

static void make_a_config(void *context)
{
    wfx_config_create(context);
}

static void processing_neither_allocates_nor_locks_nor_waits(void **state)
{
    (void)state;
    test_random random = {1};
    double *taps = test_noise(&random, TAPS);
    test_write_ir("ir.wav", taps, 1, TAPS);
    free(taps);

    /* The audit does see into the library. */
    wfx_config *config = NULL;
    test_audit(make_a_config, &config);
    assert_true(test_take_offences().heap_calls > 0);
    wfx_config_destroy(config);

    FILE *apo = fopen("config.txt", "w");
    assert_non_null(apo);
    fputs("Copy: X=1\nChannel: X\nDelay: 1 ms\nConvolution: ir.wav\nCopy: 1=1+-60dB*X", apo);
    fclose(apo);
    player self = {.processor = test_processor("apo file=config.txt convolve ir=ir.wav eq limiter",
                                               BLOCK_FRAMES)};
    const char *const changes[][2] = {
        {"convolve.wet", "-40dB"}, {"convolve.predelay", "5ms"}, {"eq.type", "notch"}};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        expect_done(wfx_processor_set(self.processor, changes[i][0], changes[i][1]));
        test_audit(play, &self);
        expect_done(wfx_processor_meter(self.processor, &(wfx_effect_meter){0}, 1));
    }
    const test_offences offences = test_take_offences();
    assert_int_equal(offences.heap_calls + offences.locks + offences.system_calls, 0);
    assert_int_equal(self.failures, 0);
    assert_true(test_figure(self.processor, WFX_FIGURE_FRAMES) > TAPS);
    wfx_processor_destroy(self.processor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(processing_neither_allocates_nor_locks_nor_waits),
    };
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
