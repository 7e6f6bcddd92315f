/* Every key of every built-in effect, changed while it plays. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "effects/builtin.h"
#include "tests/realtime/card.h"

enum {
    CALLBACK = 64,
    FADE = 10 * TEST_MS,
    LEAD_IN = 48 * CALLBACK,
    GLIDE_STEP = 11 * CALLBACK, /* shorter than a glide */
    STEP = 36 * CALLBACK,       /* longer than any change */
    TAIL = 300 * TEST_MS,
    MOST_VALUES = 32,
    LIMIT_DB = -45,       /* as loud as a step of 1% */
    CHIRP_LIMIT_DB = -30, /* a resonance takes its ringing along, up into the detector's band */
};
static const double level = 0.25;
static const char sofa[] = "/usr/share/libmysofa/default.sofa";

typedef struct values {
    char assignments[MOST_VALUES][96];
    size_t count;
} values;

static double worst_click_db = -INFINITY;

/* Linear, since a model's distortion would be taken for clicks. */
static int write_model(const char *path, const char *taps)
{
    FILE *file = fopen(path, "w");
    fprintf(file,
            "{\"version\": \"0.7.0\", \"architecture\": \"Linear\", \"weights\": [%s], "
            "\"config\": {\"receptive_field\": 2, \"bias\": true}}",
            taps);
    return fclose(file);
}

static int write_files(void **state)
{
    if (test_enter_scratch_folder(state))
        return -1;
    static double taps[2000] = {[10] = 0.5, [150] = 0.25, [1999] = 0.125};
    test_write_ir("ir.wav", taps, 1, COUNT_OF(taps));
    test_write_ir("other.wav", taps + 100, 1, COUNT_OF(taps) - 100);
    FILE *file = fopen("eq.txt", "w");
    fputs("Filter 1: ON PK Fc 200 Hz Gain -12 dB Q 1\n", file);
    return fclose(file) || symlink(sofa, "head.sofa") || write_model("amp.nam", "0.5, 0.25, 0.1") ||
           write_model("other.nam", "-1, 0.5, -0.2");
}

/* Each does something to the tone, and has a tail within TAIL. */
static const char *line_of(const char *effect)
{
    static const char *const lines[] = {"amp model=amp.nam",
                                        "apo file=eq.txt",
                                        "channels pan=0.2",
                                        "convolve ir=ir.wav",
                                        "crossover at=300Hz",
                                        "delay time=12ms wet=0dB",
                                        "eq freq=300Hz gain=6dB q=8",
                                        "limiter ceiling=-15dB",
                                        "matrix row=1,0.5 row=0.5,-1",
                                        "plate modes=300 decay=0.1 wet=0dB",
                                        "reverb lines=16 decay=0.1 wet=0dB",
                                        "room decay=0.1 wet=0dB"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        if (!strncmp(lines[i], effect, strlen(effect)))
            return lines[i];
    return effect;
}

static void add(values *list, const char *id, const wfx_param *param, const char *text)
{
    assert_true(list->count < MOST_VALUES);
    snprintf(list->assignments[list->count++], sizeof *list->assignments, "%s.%s=%s", id,
             param->name, text);
}

static values values_of(const char *id, const wfx_param *param)
{
    static const double glide_shares[] = {0, 0.25, 0.5, 0.75, 1, 0, 1, 0.5, 0};
    static const double other_shares[] = {0.02, 0, 1, 0.001};
    static const char *const units[] = {"", "dB", "ms", "s", "Hz"};
    static const char *const texts[][2] = {
        {"sofa", "head.sofa"}, {"ir", "other.wav"}, {"file", "eq.txt"},  {"pick", "2,1"},
        {"on", "2"},           {"row", "0,-1"},     {"sidechain", "in"}, {"model", "other.nam"}};

    values list = {0};
    const bool is_number = param->type == WFX_PARAM_NUMBER || param->type == WFX_PARAM_INTEGER;
    for (size_t i = 0;
         is_number && i < (param->glides ? COUNT_OF(glide_shares) : COUNT_OF(other_shares)); i++) {
        const double number = param->min + (param->glides ? glide_shares : other_shares)[i] *
                                               (param->max - param->min);
        char text[48];
        snprintf(text, sizeof text, "%.15g%s",
                 param->type == WFX_PARAM_INTEGER ? round(number) : number, units[param->unit]);
        add(&list, id, param, text);
    }
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (!strcmp(texts[i][0], param->name))
            add(&list, id, param, texts[i][1]);
    for (size_t i = 0; param->type == WFX_PARAM_SWITCH && i < 3; i++)
        add(&list, id, param, i % 2 ? "off" : "on");
    for (const char *const *word = param->words; word && *word; word++)
        add(&list, id, param, *word);
    return list;
}

/* A tone that starts smoothly, so that no echo of its start is taken for a click. */
static test_card *open_card(const char *effect, size_t frames)
{
    test_card_options options = test_options(WFX_BACKEND_CPU, CALLBACK);
    options.input.channels = 2;
    options.fade_frames = FADE;
    options.latency_grows = true;
    test_card *card = test_card_open(line_of(effect), options, LEAD_IN + frames);
    test_card_feed_tone(card, level, 0.1);
    for (size_t i = 0; i < card->in.stride; i++) {
        card->in.f32[i] *= i < FADE ? (float)(0.5 - 0.5 * cos(M_PI * (double)i / FADE)) : 1;
        wfx_bus_f32(card->in, 1)[i] = card->in.f32[i] / 2;
    }
    return card;
}

/* Against the loudest sound around it, or the input if that is louder. */
static double click_db_since(const test_card *card, size_t first)
{
    const size_t frames = card->position - first;
    double peak = level, click_db = -INFINITY;
    for (size_t i = 0; i < 2 * frames; i++)
        peak = fmax(peak, fabsf(wfx_bus_f32(card->out, i / frames)[first + i % frames]));
    for (size_t channel = 0; channel < 2; channel++)
        click_db =
            fmax(click_db, test_click_db(wfx_bus_f32(card->out, channel) + first, frames, peak));
    return click_db;
}

static unsigned faults;
#define COMPLAIN(...) (faults++, print_error(__VA_ARGS__))

/* A value may be refused, and the last then plays on. */
static void sweep(const char *effect, const wfx_param *param, const values *list)
{
    test_card *card = open_card(effect, (list->count + 1) * STEP);
    test_card_play(card, LEAD_IN);
    size_t taken = 0;
    for (size_t i = 0; i < list->count; i++) {
        const char *assignment = list->assignments[i];
        const size_t first = card->position - 2 * (size_t)CALLBACK;
        taken += test_card_try_set(card, assignment) == WFX_OK;
        if (param->glides && wfx_figure_of(card->processor, WFX_FIGURE_RINGING))
            COMPLAIN("%s replaces the effect\n", assignment);
        test_card_play(card, param->glides && i + 1 < list->count ? GLIDE_STEP : STEP);
        const double click_db = click_db_since(card, first);
        worst_click_db = fmax(worst_click_db, click_db);
        if (click_db > (param->unit == WFX_UNIT_HZ ? CHIRP_LIMIT_DB : LIMIT_DB))
            COMPLAIN("%s clicks at %.1f dB\n", assignment, click_db);
    }
    if (taken == 0 || card->status.not_finite)
        COMPLAIN("%s.%s: %zu values taken, %llu samples not finite\n", effect, param->name, taken,
                 (unsigned long long)card->status.not_finite);
    test_card_close(card);
}

/* The input has ended before the change, which therefore cannot be heard. */
static test_card *ring_out(const char *effect, const values *list)
{
    test_card *card = open_card(effect, TAIL);
    for (size_t channel = 0; channel < 2; channel++)
        memset(wfx_bus_f32(card->in, channel) + LEAD_IN, 0,
               (card->in.stride - LEAD_IN) * sizeof(float));
    test_card_play(card, LEAD_IN);
    for (size_t i = 0; i < list->count && !wfx_figure_of(card->processor, WFX_FIGURE_RINGING); i++)
        test_card_try_set(card, list->assignments[i]);
    test_card_play(card, TAIL);
    return card;
}

static void expect_whole_tail(const char *effect, const wfx_param *param, const values *list,
                              const test_card *unchanged)
{
    test_card *card = ring_out(effect, list);
    double worst = 0;
    for (size_t i = 0; i < 2 * card->out.stride; i++)
        worst = fmax(worst, fabsf(card->out.f32[i] - unchanged->out.f32[i]));
    if (worst > 2e-6)
        COMPLAIN("%s.%s changes the tail by %g\n", effect, param->name, worst);
    test_card_close(card);
}

/* A table cannot be set, and the other two say nothing about the sound. */
static bool is_swept(const wfx_param *param)
{
    return param->type != WFX_PARAM_TABLE && strcmp(param->name, "id") != 0 &&
           strcmp(param->name, "backend") != 0;
}

static void no_key_clicks_or_cuts_a_tail_and_one_that_glides_replaces_nothing(void **state)
{
    (void)state;
    for (const wfx_descriptor *const *effect = wfx_builtin_effects; *effect; effect++) {
        const char *name = (*effect)->name;
        test_card *unchanged = ring_out(name, &(values){0});
        const bool has_tail = test_card_plan(unchanged)->tail_frames > 0;
        float tail_peak = 0;
        for (size_t i = LEAD_IN + unchanged->latency_frames; i < unchanged->position; i++)
            tail_peak = fmaxf(tail_peak, fabsf(unchanged->out.f32[i]));
        if ((tail_peak > 1e-3f) != has_tail)
            COMPLAIN("%s declares %s tail, and what follows the sound peaks at %g\n", name,
                     has_tail ? "a" : "no", tail_peak);

        wfx_parameter_info key;
        for (size_t i = 0; wfx_processor_parameter(unchanged->processor, i, &key) == WFX_OK; i++) {
            if (!is_swept(key.param))
                continue;
            const values list = values_of(name, key.param);
            const bool needs_slope = !strcmp(name, "eq") && !strcmp(key.param->name, "order");
            sweep(needs_slope ? "eq type=lowpass freq=300Hz" : name, key.param, &list);
            /* An amp is faded at its output, tail and all. */
            if (!key.param->glides && strcmp(name, "amp") != 0)
                expect_whole_tail(name, key.param, &list, unchanged);
        }
        test_card_close(unchanged);
    }
    print_message("the worst click: %.1f dB\n", worst_click_db);
    assert_int_equal(faults, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_key_clicks_or_cuts_a_tail_and_one_that_glides_replaces_nothing)};
    return cmocka_run_group_tests(tests, write_files, test_leave_scratch_folder);
}
