/* The test as a sound card. Its clock is simulated: between callbacks it lets the workers finish,
 * unless a stalled device holds them, so nothing depends on the speed of the machine. */
#ifndef WFX_TESTS_CARD_H
#define WFX_TESTS_CARD_H

#include "tests/unit/fixtures.h"

#include "host/base/library.h"
#include "host/card/player.h"
#include "tests/realtime/mock_device.h"

enum {
    TEST_MS = TEST_RATE_HZ / 1000, /* in frames */
    TEST_TONE_PERIOD = TEST_RATE_HZ / 200,
    TEST_EXACT_DB = -120,
    TEST_CLICK_DB = -35,
};

#define TEST_NO_BUDGET UINT32_MAX

typedef struct test_card_options {
    wfx_stream input;
    uint32_t callback_frames; /* the longest */
    bool steady, sync;
    bool latency_grows;
    uint32_t budget_frames;
    uint32_t fade_frames;
    wfx_backend backend;
    unsigned threads;
    bool only_plans; /* the processor is not started */
    bool has_player; /* which fades the input in, and clamps the output */

    /* Each may be NULL. */
    const wfx_descriptor *const *effects; /* in place of the built-in ones */
    const char *automation;
    const char *input_bus; /* of one channel */
    const char *output_bus;
} test_card_options;

/* Figures of the processor, or the sums over all chains. */
typedef struct test_card_status {
    uint64_t frames, late_blocks, misses, not_finite, backlog, ringing, waiting, muted;
    uint64_t clipped; /* by the player */
    bool ended;
} test_card_status;

typedef struct test_card test_card;
struct test_card {
    test_card_options options;
    wfx_processor *processor; /* side A */
    wfx_sides *sides;
    wfx_player *player;      /* or NULL; the card destroys it */
    uint64_t latency_frames; /* of the first plan */
    wfx_bus in, out;         /* all that will be played, and all that was heard */
    size_t position;
    test_card_status status; /* after the latest callback */
    unsigned warnings;
    wfx_error last_warning;

    /* A test may change these between callbacks. */
    uint32_t callback_frames;
    bool random_sizes;        /* from 1 to callback_frames */
    uint64_t allowed_backlog; /* stages that the next callback does not wait for */
    void (*callback)(test_card *card, wfx_bus in, wfx_bus out, uint32_t frames);

    test_random random;
};

/* Mono, steady callbacks, one worker, no budget and no fade. */
test_card_options test_options(wfx_backend backend, uint32_t callback_frames);

/* The same on a GPU: its head on the CPU, or with a budget of one callback, all on the device. */
test_card_options test_gpu_options(bool wholly, uint32_t callback_frames);

/* From words, with the options' effects and automation. Release it with wfx_spec_destroy(). */
wfx_graph_spec *test_chain(const char *line, test_card_options options);

/* A real-time processor with no card. After a failure, wfx_last_error() says why. */
wfx_status test_live_processor(const char *line, test_card_options options, wfx_processor **out);
wfx_status test_live_processor_of(const wfx_graph_spec *spec, test_card_options options,
                                  wfx_processor **out);

/* Ready for `frames` of input, all silent so far. Callbacks that are not steady have random sizes.
 * Release it with test_card_close(). */
test_card *test_card_open(const char *line, test_card_options options, size_t frames);

/* The same for an A/B, where A is on the CPU and B on the options' back end. */
test_card *test_card_open_pair(const char *a, const char *b, test_card_options options,
                               size_t frames);

/* The same for a setlist. The lines end in NULL. */
test_card *test_card_open_setlist(const char *const *lines, test_card_options options,
                                  size_t frames);
void test_card_close(test_card *card);

/* The usual callback. */
void test_card_process(test_card *card, wfx_bus in, wfx_bus out, uint32_t frames);

/* Polls the sides and the player, and updates the status. */
void test_card_poll(test_card *card);

const wfx_plan *test_card_plan(const test_card *card);

/* Plays whole callbacks until it has reached `frame`. */
void test_card_play_to(test_card *card, size_t frame);
void test_card_play(test_card *card, size_t frames);

/* Lets the workers finish, as it does after each callback. */
void test_card_wait(test_card *card);

/* The first two leave the cause of a failure in wfx_last_error(). The others fail the test. */
wfx_status test_card_try_load(test_card *card, const char *line);
wfx_status test_card_try_set(test_card *card, const char *assignment);
void test_card_load(test_card *card, const char *line);
void test_card_set(test_card *card, const char *assignment);
void test_card_bypass(test_card *card, bool bypass);

/* For wfx_processor_send(). */
uint64_t test_card_handle(const test_card *card, const char *id, const char *key);

/* These fill every input. The tone is at 200 Hz, and its phase is in turns. */
void test_card_feed_tone(test_card *card, double level, double phase);
void test_card_feed_constant(test_card *card, float level);
void test_card_feed_noise(test_card *card, double level);

/* One channel in float64; free() it. */
double *test_channel(wfx_bus bus, size_t channel);

/* The reference back end's answer to the first `frames` of the card's input, with no latency and
 * channel after channel; free() it. */
double *test_card_reference(const test_card *card, const char *line, size_t frames);

/* Fails unless an output is `want`, latency_frames late, from frame `first` to the position. */
void test_expect_output(const test_card *card, size_t channel, const double *want, size_t first);

/* The same for the first output, where `want` is the first input through these taps. */
void test_expect_convolution(const test_card *card, const double *taps, size_t count, size_t first);

/* The peak of what lies above 4 kHz, in dB relative to `level`. The first and last few
 * milliseconds are not heard. */
double test_click_db(const float *samples, size_t frames, double level);

#endif
