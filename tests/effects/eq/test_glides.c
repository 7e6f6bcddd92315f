/* An equaliser's band and a pan, moved while they play. */
#include "tests/effects/instance.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BLOCK = 64, SETTLING_BLOCKS = 200 };

typedef struct player {
    instance *effect;
    double out[2 * BLOCK];
    /* Of the first output: its last two samples, and the sharpest corner so far. */
    double last, before_last, sharpest;
} player;

static player start(const char *words)
{
    return (player){.effect =
                        instance_start(words, (instance_options){WFX_DOMAIN_F32, .channels = 1})};
}

static void stop(player *self)
{
    instance_stop(self->effect);
}

static wfx_glide_check check(const instance *effect, const char *assignment)
{
    wfx_glide_check answer;
    assert_int_equal(instance_check_glide(effect, assignment, &answer), WFX_OK);
    return answer;
}

static void glide(player *self, const char *assignment)
{
    assert_true(check(self->effect, assignment).possible);
    instance_glide(self->effect, assignment, EDIT_FRAMES);
}

/* Plays a tone of one cycle per block, and returns the peak of the first output. */
static double play(player *self, int blocks)
{
    double tone[BLOCK];
    for (int i = 0; i < BLOCK; i++)
        tone[i] = sin(2 * M_PI * i / BLOCK);
    double peak = 0;
    for (int block = 0; block < blocks; block++) {
        instance_play(self->effect, tone, self->out, BLOCK, BLOCK);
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

/* It ends up as if it had started there, with no corner much sharper than the tone's. */
static void expect_glide(const char *origin, const char *assignment)
{
    char goal[128];
    snprintf(goal, sizeof goal, "%s %s", origin, assignment);
    player moved = start(origin);
    player still = {.effect =
                        instance_start(goal, (instance_options){WFX_DOMAIN_F32, 1, .fixed = true})};
    assert_int_equal(check(moved.effect, assignment).tail_frames, still.effect->shape.tail_frames);
    play(&moved, SETTLING_BLOCKS);
    moved.sharpest = 0;
    glide(&moved, assignment);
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
    expect_glide("eq type=lowpass freq=100", "freq=8000");
    expect_glide("eq freq=500 gain=-12", "gain=12");
    expect_glide("eq freq=500", "gain=-12");
    expect_glide("eq type=notch q=0.3", "q=10");
}

static void a_band_glides_across_half_the_rate(void **state)
{
    (void)state;
    expect_glide("eq type=lowpass freq=500", "freq=30000");
    expect_glide("eq freq=30000 gain=6", "freq=750");
    expect_glide("eq type=highpass freq=500", "freq=24000");
    expect_glide("eq type=bandpass freq=30000", "freq=750");
    expect_glide("eq type=lowshelf freq=30000 gain=-20", "gain=0");
}

static void a_band_above_half_the_rate_keeps_only_its_level(void **state)
{
    (void)state;
    player peak = start("eq freq=30000 gain=6");
    glide(&peak, "freq=24000");
    glide(&peak, "gain=-12");
    assert_float_equal(play(&peak, 20), 1, 1e-6);
    stop(&peak);

    player shelf = start("eq type=lowshelf freq=30000 gain=-20");
    assert_float_equal(play(&shelf, 1), 0.1, 1e-6);
    stop(&shelf);
}

static void a_file_has_no_band_to_glide(void **state)
{
    (void)state;
    char words[] = "eq file=/tmp/warpfx-eq-XXXXXX", *path = words + sizeof "eq file=" - 1;
    const int file = mkstemp(path);
    dprintf(file, "Preamp: -20 dB\n");
    close(file);
    player self = start(words);
    unlink(path);
    wfx_glide_check answer;
    assert_int_equal(instance_check_glide(self.effect, "gain=6", &answer), WFX_ERR_CONTENT);
    instance_glide(self.effect, "gain=6", 0);
    assert_float_equal(play(&self, 1), 0.1, 1e-6);
    stop(&self);
}

static void a_pan_glides_without_a_click(void **state)
{
    (void)state;
    expect_glide("channels pan=-1", "pan=0.5");
    expect_glide("channels mix=stereo", "pan=-1");
    expect_glide("channels mix=stereo pan=1", "pan=off");
}

static void a_pan_that_changes_the_channels_cannot_glide(void **state)
{
    (void)state;
    player mono = start("channels"), panned = start("channels pan=0"),
           three = start("channels pick=1,1,1");
    assert_false(check(mono.effect, "pan=0.5").possible);
    assert_false(check(panned.effect, "pan=off").possible);
    wfx_glide_check answer;
    assert_int_equal(instance_check_glide(three.effect, "pan=0", &answer), WFX_ERR_CONTENT);
    instance_glide(mono.effect, "pan=1", EDIT_FRAMES);
    assert_float_equal(play(&mono, 20), 1, 1e-6);
    stop(&mono);
    stop(&panned);
    stop(&three);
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
            glide(&self, test_random_sample(&random) < 0 ? "freq=5" : "freq=23950");
            glide(&self, test_random_sample(&random) < 0 ? "gain=-60" : "gain=60");
            glide(&self, test_random_sample(&random) < 0 ? "q=0.01" : "q=200");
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
        cmocka_unit_test(a_band_glides_across_half_the_rate),
        cmocka_unit_test(a_band_above_half_the_rate_keeps_only_its_level),
        cmocka_unit_test(a_file_has_no_band_to_glide),
        cmocka_unit_test(a_pan_that_changes_the_channels_cannot_glide),
        cmocka_unit_test(a_pan_glides_without_a_click),
        cmocka_unit_test(a_band_stays_stable_while_it_is_thrown_about),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
