/* An equaliser's band and a pan, moved while they play. */
#include "tests/unit/fixtures.h"

#include <math.h>

#include "effects/builtin.h"
#include "host/engine/chain.h"

enum { BLOCK = 64, SETTLING_BLOCKS = 200 };

typedef struct player {
    wfx_graph_spec *spec;
    wfx_chain *chain;
    float out[2 * BLOCK];
    /* Of the first output: its last two samples, and the sharpest corner so far. */
    double last, before_last, sharpest;
} player;

static player start(const char *words)
{
    player self = {.spec = test_spec(wfx_builtin_effects, words)};
    const wfx_chain_options options = {.input = {TEST_RATE_HZ, 1},
                                       .backend = WFX_BACKEND_CPU,
                                       .block_frames = BLOCK,
                                       .threads = 1};
    wfx_error err;
    expect_ok(wfx_chain_create(self.spec, &options, &self.chain, &err), &err);
    expect_ok(wfx_chain_start(self.chain, &err), &err);
    return self;
}

static void stop(player *self)
{
    wfx_chain_destroy(self->chain);
    wfx_spec_destroy(self->spec);
}

static bool try_glide(player *self, const char *key, double number)
{
    char assignment[64];
    snprintf(assignment, sizeof assignment, "%s=%g", key, number);
    wfx_graph_spec *edited;
    wfx_edit edit;
    wfx_error err;
    expect_ok(wfx_spec_edit(self->spec, assignment, &edited, &err), &err);
    expect_ok(wfx_spec_parse_edit(edited, assignment, &edit, &err), &err);
    const bool taken = wfx_chain_glide(self->chain, &edit);
    wfx_spec_destroy(edited);
    return taken;
}

static void glide(player *self, const char *key, double number)
{
    assert_true(try_glide(self, key, number));
}

/* Plays a tone of one cycle per block, and returns the peak of the first output. */
static double play(player *self, int blocks)
{
    float tone[BLOCK];
    for (int i = 0; i < BLOCK; i++)
        tone[i] = (float)sin(2 * M_PI * i / BLOCK);
    const wfx_bus in = {WFX_DOMAIN_F32, 1, .stride = BLOCK, .f32 = tone};
    const wfx_bus out = {WFX_DOMAIN_F32, wfx_chain_plan(self->chain)->outputs, .stride = BLOCK,
                         .f32 = self->out};
    double peak = 0;
    for (int block = 0; block < blocks; block++) {
        wfx_error err;
        expect_ok(wfx_chain_process(self->chain, in, out, BLOCK, &err), &err);
        for (int i = 0; i < BLOCK; i++) {
            const double now = self->out[i];
            assert_true(isfinite(now));
            peak = fmax(peak, fabs(now));
            self->sharpest = fmax(self->sharpest, fabs(now - 2 * self->last + self->before_last));
            self->before_last = self->last;
            self->last = now;
        }
    }
    return peak;
}

/* The output ends up as if it had started at `goal`, with no corner much sharper than the tone's.
 */
static void expect_glide(const char *origin, const char *key, double number, const char *goal)
{
    player moved = start(origin), still = start(goal);
    play(&moved, SETTLING_BLOCKS);
    moved.sharpest = 0;
    glide(&moved, key, number);
    const double peak = play(&moved, SETTLING_BLOCKS);
    assert_true(moved.sharpest < 2 * peak * pow(2 * M_PI / BLOCK, 2));

    play(&still, SETTLING_BLOCKS);
    for (int i = 0; i < 2 * BLOCK; i++)
        assert_float_equal(moved.out[i], still.out[i], 1e-5);
    stop(&moved);
    stop(&still);
}

static void a_band_glides_without_a_click(void **state)
{
    (void)state;
    expect_glide("eq type=lowpass freq=100", "eq.freq", 8000, "eq type=lowpass freq=8000");
    expect_glide("eq freq=500 gain=-12", "eq.gain", 12, "eq freq=500 gain=12");
    expect_glide("eq type=notch q=0.3", "eq.q", 10, "eq type=notch q=10");
}

static void what_cannot_glide_is_left_to_a_new_chain(void **state)
{
    (void)state;
    player mono = start("eq type=lowpass channels");
    assert_false(try_glide(&mono, "eq.freq", 30000));
    assert_false(try_glide(&mono, "channels.pan", 0.5));
    stop(&mono);
}

static void a_band_above_half_the_rate_stays_out_until_it_comes_down(void **state)
{
    (void)state;
    player peak = start("eq freq=30000 gain=6");
    glide(&peak, "eq.freq", 24000);
    glide(&peak, "eq.gain", -12);
    assert_float_equal(play(&peak, 20), 1, 1e-6);
    assert_false(try_glide(&peak, "eq.freq", 750));
    stop(&peak);

    player shelf = start("eq type=lowshelf freq=30000 gain=-20");
    assert_float_equal(play(&shelf, 1), 0.1, 1e-6);
    assert_false(try_glide(&shelf, "eq.gain", 0));
    stop(&shelf);
}

static void a_pan_glides_without_a_click(void **state)
{
    (void)state;
    expect_glide("channels pan=-1", "channels.pan", 0.5, "channels pan=0.5");
    expect_glide("channels mix=stereo", "channels.pan", -1, "channels mix=stereo pan=-1");
}

static void a_band_stays_stable_while_it_is_thrown_about(void **state)
{
    (void)state;
    static const char *const bands[] = {"eq type=peak", "eq type=lowshelf", "eq type=highshelf",
                                        "eq type=highpass"};
    test_random random = {1};
    for (size_t i = 0; i < COUNT_OF(bands); i++) {
        player self = start(bands[i]);
        for (int move = 0; move < 200; move++) {
            glide(&self, "eq.freq", test_random_sample(&random) < 0 ? 5 : 23950);
            glide(&self, "eq.gain", test_random_sample(&random) < 0 ? -60 : 60);
            glide(&self, "eq.q", test_random_sample(&random) < 0 ? 0.01 : 200);
            /* The most that any of these bands gives when it stands still: the gain times the Q. */
            assert_true(play(&self, (int)test_random_between(&random, 1, 20)) < 1000 * 200);
        }
        stop(&self);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_band_glides_without_a_click),
        cmocka_unit_test(what_cannot_glide_is_left_to_a_new_chain),
        cmocka_unit_test(a_band_above_half_the_rate_stays_out_until_it_comes_down),
        cmocka_unit_test(a_pan_glides_without_a_click),
        cmocka_unit_test(a_band_stays_stable_while_it_is_thrown_about),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
