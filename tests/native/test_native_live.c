/* The example plugin live: in the callback on the CPU, and deferred to a worker on a GPU. */
#include "tests/realtime/card.h"

#include <stdlib.h>

#include "host/plugins/native.h"
#include "tests/device/open.h"

enum { FRAMES = 1024, CALLBACK = 128, SPARE_FRAMES = 512 };

static wfx_backend backend;

wfx_graph_spec *__real_test_spec(const wfx_descriptor *const *effects, const char *line);
wfx_graph_spec *__wrap_test_spec(const wfx_descriptor *const *effects, const char *line);

wfx_graph_spec *__wrap_test_spec(const wfx_descriptor *const *effects, const char *line)
{
    (void)effects;
    static const wfx_descriptor *example[2];
    wfx_error err;
    assert_int_equal(wfx_native_load(EXAMPLE, example, &err), WFX_OK);
    return __real_test_spec(example, line);
}

/* The reference path's answer to what the card played. */
static double *render(const wfx_graph_spec *spec, const test_card *card)
{
    const wfx_chain_options options = {
        {TEST_RATE_HZ, 1}, .backend = WFX_BACKEND_REFERENCE, .block_frames = FRAMES, .threads = 1};
    double *in = test_channel(card->in, 0), *out = calloc(FRAMES, sizeof *out);
    wfx_chain *chain;
    wfx_error err;
    assert_int_equal(wfx_chain_create(spec, &options, &chain, &err), WFX_OK);
    assert_int_equal(wfx_chain_start(chain, &err), WFX_OK);
    assert_int_equal(wfx_chain_process(chain, (wfx_bus){WFX_DOMAIN_F64, 1, .f64 = in},
                                       (wfx_bus){WFX_DOMAIN_F64, 1, .f64 = out}, FRAMES, &err),
                     WFX_OK);
    wfx_chain_destroy(chain);
    free(in);
    return out;
}

static void expect_exact(wfx_backend on, bool steady, uint64_t latency_frames)
{
    const char *line = "ensemble voices=3 rate=5Hz";
    test_card_options options = test_options(on, CALLBACK);
    options.steady = steady;
    test_card *card = test_card_open(line, options, FRAMES + SPARE_FRAMES);
    test_card_feed_noise(card, 0.1);
    test_card_play_to(card, FRAMES + latency_frames);

    const wfx_placement *place = test_card_plan(card)->placements;
    assert_int_equal(place->backend, on);
    assert_int_equal(place->tiers[0].deferred, wfx_backend_is_gpu(on));
    assert_int_equal(card->latency_frames, latency_frames);
    assert_int_equal(card->status.late_blocks, 0);
    wfx_graph_spec *spec = test_chain(line);
    double *want = render(spec, card), *got = test_channel(card->out, 0);
    assert_true(test_residual_db(got + latency_frames, want, FRAMES) < TEST_EXACT_DB);
    free(got);
    free(want);
    wfx_spec_destroy(spec);
    test_card_close(card);
}

static void the_cpu_adds_no_latency(void **state)
{
    (void)state;
    expect_exact(WFX_BACKEND_CPU, false, 0);
}

static void a_gpu_adds_one_block(void **state)
{
    (void)state;
    expect_exact(backend, true, CALLBACK);
}

int main(int argc, char **argv)
{
    backend = test_gpu_backend(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cpu_adds_no_latency),
        cmocka_unit_test(a_gpu_adds_one_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
