/* Every number of every effect, swept from end to end while it plays. */
#include <math.h>
#include <string.h>

#include "effects/builtin.h"
#include "tests/realtime/card.h"

enum { CALLBACK_FRAMES = 64, STEP_FRAMES = 15 * TEST_MS };

/* Quiet enough for the most gain that any parameter gives, so only a runaway can clip. */
static const double level = 1e-6;

static const char *starting_words(const wfx_descriptor *effect)
{
    if (!strcmp(effect->name, "convolve"))
        return "ir=ir.wav";
    if (!strcmp(effect->name, "plate"))
        return "modes=300";
    return !strcmp(effect->name, "room") ? "decay=0.3" : "";
}

static bool try_value(test_card *card, const wfx_descriptor *effect, const wfx_param *param,
                      double number)
{
    char assignment[128];
    wfx_error refusal;
    snprintf(assignment, sizeof assignment, "%s.%s=%.17g", effect->name, param->name,
             param->type == WFX_PARAM_INTEGER ? round(number) : number);
    const bool taken = wfx_live_set(card->live, assignment, &refusal) == WFX_OK;
    test_card_play(card, STEP_FRAMES);
    return taken;
}

/* Steps come faster than a glide ends. A value may be refused, and the last then plays on. */
static void sweep(const wfx_descriptor *effect, const wfx_param *param)
{
    static const double glide_shares[] = {0, 0.25, 0.5, 0.75, 1, 0, 1, 0.5, 0};
    static const double rebuild_shares[] = {0, 0.02, 1, 0};
    const double *shares = param->glides ? glide_shares : rebuild_shares;
    const size_t steps = param->glides ? COUNT_OF(glide_shares) : COUNT_OF(rebuild_shares);

    char line[128];
    snprintf(line, sizeof line, "%s %s", effect->name, starting_words(effect));
    test_card_options options = test_options(WFX_BACKEND_CPU, CALLBACK_FRAMES);
    options.input.channels = 2;
    options.fade_frames = 10 * TEST_MS;
    test_card *card = test_card_open(line, options, (steps + 2) * STEP_FRAMES);
    test_card_feed_noise(card, level);
    test_card_play(card, STEP_FRAMES);

    size_t taken = 0;
    for (size_t i = 0; i < steps; i++)
        taken += try_value(card, effect, param, param->min + shares[i] * (param->max - param->min));
    const wfx_live_status status = card->status;
    test_card_close(card);
    if (taken == 0 || status.not_finite || status.clipped)
        fail_msg("%s.%s: %zu values taken, %llu samples not finite, %llu clipped", effect->name,
                 param->name, taken, (unsigned long long)status.not_finite,
                 (unsigned long long)status.clipped);
}

static void every_number_can_be_swept_while_playing(void **state)
{
    (void)state;
    double taps[200] = {[10] = 0.5, [150] = 0.25};
    test_write_ir("ir.wav", taps, 1, COUNT_OF(taps));
    for (const wfx_descriptor *const *effect = wfx_builtin_effects; *effect; effect++)
        for (const wfx_param *param = (*effect)->params;
             param < (*effect)->params + (*effect)->param_count; param++)
            if (param->type == WFX_PARAM_NUMBER || param->type == WFX_PARAM_INTEGER)
                sweep(*effect, param);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_number_can_be_swept_while_playing)};
    return cmocka_run_group_tests(tests, test_enter_scratch_folder, test_leave_scratch_folder);
}
