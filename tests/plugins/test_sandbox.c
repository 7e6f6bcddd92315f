/* A sandboxed plugin on the audio thread, under the library. Callbacks are long, so that even a
 * loaded machine meets their deadlines. */
#include "tests/realtime/card.h"

#include <glob.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/plugins/plugins.h"
#include "tests/plugins/audited_card.h"

enum { CALLBACK = 100 * TEST_TONE_PERIOD, CALLBACKS = 12, FADE = 5 * TEST_MS };

#define SANDBOXED "ladspa host.sandbox=on file=" FIXTURES
#define FAULTY SANDBOXED " label=faulty"

static const double level = 0.25;

/* It has played a callback of a tone. */
static test_card *open_card(const char *line)
{
    test_card *card =
        test_card_open(line, test_options(WFX_BACKEND_CPU, CALLBACK), (size_t)CALLBACKS * CALLBACK);
    card->callback = test_audited_callback;
    test_card_feed_tone(card, level, 0.25);
    test_card_play(card, CALLBACK);
    assert_int_equal(card->status.late_blocks, 0);
    return card;
}

/* A process stops only once one of its threads has been run, and till then another may answer. */
static bool signal_child(pid_t child, int number)
{
    const bool is_there = kill(child, number) == 0;
    if (is_there && number == SIGSTOP)
        waitid(P_PID, (id_t)child, &(siginfo_t){0}, WSTOPPED | WEXITED | WNOWAIT);
    return is_there;
}

/* To every child of this process. Returns how many there are. */
static size_t signal_children(int number)
{
    glob_t found = {0};
    glob("/proc/[0-9]*/stat", 0, NULL, &found);
    size_t count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char line[256] = "";
        FILE *file = fopen(found.gl_pathv[i], "re");
        const char *name_end = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
        if (name_end && strtol(name_end + strlen(") S"), NULL, 10) == getpid())
            count += signal_child((pid_t)strtol(line, NULL, 10), number);
        if (file)
            fclose(file);
    }
    globfree(&found);
    return count;
}

/* Plays the same callback again and again, as the tone allows, until the plugin answers. */
static void await_restart(test_card *card)
{
    for (;; card->position -= CALLBACK) {
        const uint64_t late_blocks = card->status.late_blocks;
        test_card_play(card, CALLBACK);
        if (card->status.late_blocks == late_blocks)
            return;
        usleep(20000);
    }
}

/* From `first` on, the output is the input at a gain and a delay. */
static void expect_tone(const test_card *card, size_t first, double gain, size_t delay)
{
    assert_true(first < card->position);
    for (size_t i = first; i < card->position; i++)
        assert_true(fabs(card->out.f32[i] - gain * card->in.f32[i - delay]) < 1e-4 * level);
}

/* The longest run of samples below a tenth of the tone's peak. The tone's own is 8 frames. */
static size_t longest_gap(const test_card *card, double gain)
{
    size_t longest = 0;
    for (size_t i = 0, run = 0; i < card->position; i++) {
        run = fabsf(card->out.f32[i]) < 0.1 * gain * level ? run + 1 : 0;
        longest = run > longest ? run : longest;
    }
    return longest;
}

static void expect_warning(const test_card *card, const char *fate, const char *meanwhile)
{
    assert_int_equal(card->warnings, 1);
    assert_non_null(strstr(card->last_warning.message, fate));
    assert_non_null(strstr(card->last_warning.message, meanwhile));
}

/* `signal` is 0 for a fault of the plugin's own, which a loud sample sets off. */
static void lose_and_regain(const char *fault, int signal, const char *fate)
{
    char line[TEST_LINE_BYTES];
    snprintf(line, sizeof line, FAULTY " port.dry=0.5 %s", fault);
    test_card *card = open_card(line);
    assert_int_equal(card->latency_frames, 0);
    expect_tone(card, 0, 0.5, 0);

    const size_t lost = card->position;
    if (signal)
        assert_int_equal(signal_children(signal), 1);
    else
        card->in.f32[lost] = 0.51f;
    test_card_play(card, CALLBACK);
    assert_int_equal(card->status.late_blocks, 1);
    expect_tone(card, lost + FADE, 0.5, 0);

    test_card_set(card, "ladspa.port.dry=2");
    await_restart(card);
    expect_tone(card, card->position - CALLBACK + FADE, 2, 0);
    expect_warning(card, fate, "the sound goes around it");
    print_message("%s: the longest gap is %.2f ms\n", fate,
                  (double)longest_gap(card, 0.5) / TEST_MS);
    assert_in_range(longest_gap(card, 0.5), 1, TEST_MS);
    test_card_close(card);
}

static void a_plugin_that_dies_is_passed_by_and_restarts_with_its_settings(void **state)
{
    (void)state;
    lose_and_regain("fault=9", 0, "'Test faulty' was killed");
    lose_and_regain("fault=2", 0, "'Test faulty' crashed (Aborted)");
}

static void so_is_one_that_hangs(void **state)
{
    (void)state;
    lose_and_regain("fault=6", 0, "'Test faulty' hung for 1 s");
}

static void so_is_one_that_spins_or_is_stopped(void **state)
{
    (void)state;
    lose_and_regain("fault=7", 0, "'Test faulty' hung for 1 s");
    lose_and_regain("fault=0", SIGSTOP, "'Test faulty' hung for 1 s");
}

static void a_plugin_that_is_only_late_keeps_its_process_and_misses_no_change(void **state)
{
    (void)state;
    test_card *card = open_card(FAULTY);
    signal_children(SIGSTOP);
    test_card_play(card, CALLBACK);
    /* More changes than can wait for it. */
    const uint64_t handle = test_card_handle(card, "ladspa", "dry");
    for (int round = 0; round < 3; round++) {
        for (int i = 1; i <= 500; i++)
            assert_int_equal(wfx_processor_send(card->processor, handle, 0.001 * i * round, 0, 0),
                             WFX_OK);
        test_card_play(card, CALLBACK);
    }
    assert_int_equal(wfx_processor_send(card->processor, handle, 1.5, 0, 0), WFX_OK);
    signal_children(SIGCONT);
    await_restart(card);
    expect_tone(card, card->position - CALLBACK + FADE, 1.5, 0);
    assert_int_equal(card->warnings, 0);
    test_card_close(card);
}

/* It has played the callback in which its plugin was found dead. */
static test_card *card_with_dead_plugin(const char *line)
{
    test_card *card = open_card(line);
    signal_children(SIGSTOP);
    test_card_play(card, CALLBACK);
    signal_children(SIGKILL);
    while (card->warnings == 0)
        test_card_poll(card);
    return card;
}

static void the_sound_around_it_is_as_late_and_never_louder(void **state)
{
    (void)state;
    test_card *card = card_with_dead_plugin(SANDBOXED " label=delay frames=77");
    expect_tone(card, CALLBACK + FADE, 1, 77);
    test_card_close(card);
    card = card_with_dead_plugin(FAULTY " port.dry=3");
    expect_tone(card, CALLBACK + FADE, 1, 0);
    test_card_close(card);
}

static void where_that_would_not_be_safe_it_is_silent(void **state)
{
    (void)state;
    static const struct {
        const char *line;
        double gain;
    } cases[] = {{"crossover at=1kHz " FAULTY " on=1", 0},
                 {FAULTY " host.keep=on", 0},
                 {FAULTY " dry=0dB", 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        test_card *card = card_with_dead_plugin(cases[i].line);
        expect_tone(card, CALLBACK + FADE, cases[i].gain, 0);
        expect_warning(card, "was killed", "it is silent");
        test_card_close(card);
    }
}

static void a_latency_that_grows_in_the_child_is_followed(void **state)
{
    (void)state;
    test_card_options options = test_options(WFX_BACKEND_CPU, CALLBACK);
    options.latency_grows = options.sync = true;
    test_card *card = test_card_open(SANDBOXED " label=delay frames=64", options, CALLBACK);
    assert_int_equal(card->latency_frames, 64);
    test_card_set(card, "ladspa.frames=100");
    test_card_play(card, CALLBACK);
    for (; test_card_plan(card)->latency_frames != 100; test_card_poll(card))
        usleep(1000);
    assert_int_equal(card->warnings, 0);
    test_card_close(card);
}

/* The plugin's output is its thread's priority as /proc gives it, negative if it is real-time. */
static void the_plugin_runs_at_the_priority_of_the_audio_thread(void **state)
{
    (void)state;
    enum { PRIORITY = 7 };
    test_card *card = open_card(FAULTY " fault=8");
    const float usual = card->out.f32[0];
    card->callback = test_card_process;
    const bool is_allowed = sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){PRIORITY}) == 0;
    test_card_play(card, 2 * (size_t)CALLBACK);
    sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
    assert_true(usual >= 0);
    assert_true(card->out.f32[card->position - 1] == (is_allowed ? -1 - PRIORITY : usual));
    test_card_close(card);
}

static void a_program_that_is_absent_is_named(void **state)
{
    (void)state;
    setenv("WARPFX_PROGRAM", "./absent", true);
    wfx_processor *processor;
    assert_int_equal(test_live_processor(SANDBOXED " label=hum",
                                         test_options(WFX_BACKEND_CPU, CALLBACK), &processor),
                     WFX_ERR_FILE);
    assert_non_null(strstr(wfx_last_error(), "cannot start ./absent"));
    setenv("WARPFX_PROGRAM", PROGRAM, true);
}

static int end_spare_children(void **state)
{
    (void)state;
    wfx_plugins_end_children();
    return (int)signal_children(0);
}

#define TEST(name) cmocka_unit_test_teardown(name, end_spare_children)

int main(int argc, char **argv)
{
    setenv("WARPFX_PROGRAM", PROGRAM, true);
#ifdef AUDITED
    test_audit_allow_sandbox((double)CALLBACK / TEST_RATE_HZ);
#endif
    const struct CMUnitTest quick[] = {
        TEST(a_plugin_that_dies_is_passed_by_and_restarts_with_its_settings),
        TEST(so_is_one_that_hangs),
        TEST(the_plugin_runs_at_the_priority_of_the_audio_thread),
        TEST(a_latency_that_grows_in_the_child_is_followed),
        TEST(a_program_that_is_absent_is_named),
    };
    const struct CMUnitTest slow[] = {
        TEST(so_is_one_that_spins_or_is_stopped),
        TEST(a_plugin_that_is_only_late_keeps_its_process_and_misses_no_change),
        TEST(the_sound_around_it_is_as_late_and_never_louder),
        TEST(where_that_would_not_be_safe_it_is_silent),
    };
    if (argc > 1 && !strcmp(argv[1], "slow"))
        return cmocka_run_group_tests(slow, NULL, NULL);
    return cmocka_run_group_tests(quick, NULL, NULL);
}
