/* An LV2 host for tests and the benchmark, at 48 kHz, with as few features as a script asks for.
 *
 * usage: lv2_host IN OUT <SCRIPT. The files are raw stereo floats. The input is followed by
 * silence, and the output is the sum of all plugins. A line of the script is a command, and then
 * its arguments with tabs between them. Those that concern one plugin are for the last one added.
 */
#include <dirent.h>
#include <err.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "host/base/clock.h"
#include "tests/lv2/slot.h"
#include "tests/realtime/audit.h"

enum { RATE_HZ = 48000, MAX_SLOTS = 64, MAX_WORDS = 32, MAX_SECONDS = 60, AUDIO_PRIORITY = 70 };

static LilvWorld *world;
static slot_offer offer;
static slot *slots[MAX_SLOTS];
static size_t slot_count;

static float in[MAX_SECONDS * RATE_HZ][2], out[MAX_SECONDS * RATE_HZ][2];
static size_t position;
static uint32_t blocks[MAX_WORDS] = {256}; /* their lengths, in turn */
static size_t block_count = 1, turn;
static bool is_paced, is_audited;
static double due_seconds;

static void sleep_until(double seconds)
{
    const struct timespec due = {(time_t)seconds,
                                 (long)(1e9 * (seconds - (double)(time_t)seconds))};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
}

static void run_slots(void *frames)
{
    for (size_t i = 0; i < slot_count; i++)
        slot_run(slots[i], in[position], out[position], *(uint32_t *)frames);
}

/* Like a sound card, it does not rush to catch up. */
static void run_block(uint32_t frames)
{
    if (position + frames > MAX_SECONDS * RATE_HZ || frames > SLOT_MAX_FRAMES)
        errx(EXIT_FAILURE, "too many frames");
    if (is_paced)
        sleep_until(due_seconds);
    const double start_seconds = wfx_seconds();
#ifdef AUDITED
    if (is_audited)
        test_audit(run_slots, &frames);
    else
#endif
        run_slots(&frames);
    due_seconds = (is_audited ? wfx_seconds() : start_seconds) + (double)frames / RATE_HZ;
    position += frames;
    slot_print_files(slots[slot_count - 1]);
}

static void run(size_t frames)
{
    for (uint32_t count; frames > 0; frames -= count) {
        count = blocks[turn++ % block_count];
        run_block(count = count < frames ? count : (uint32_t)frames);
    }
}

/* Runs no frames until warpfx's status is other than `loading`. */
static void settle(slot *last)
{
    const float *status = slot_control(last, "status");
    for (run_block(0); *status == 1; run_block(0))
        sleep_until(wfx_seconds() + 0.001);
    run_block(0);
}

static void print_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    for (const struct dirent *task; tasks && (task = readdir(tasks));)
        count += task->d_name[0] != '.';
    if (tasks)
        closedir(tasks);
    printf("threads %d\n", count);
}

static void print_offences(void)
{
#ifdef AUDITED
    const test_offences found = test_take_offences();
    printf("offences %u %u %u\n", found.heap_calls, found.locks, found.system_calls);
#endif
}

static void set_blocks(char **lengths)
{
    for (block_count = turn = 0; lengths[block_count]; block_count++)
        blocks[block_count] = (uint32_t)strtoul(lengths[block_count], NULL, 10);
}

#define IS(command) (strcmp(words[0], command) == 0)

static bool obey_as_host(char **words, long number)
{
    if (IS("nominal"))
        offer.nominal_frames = (int32_t)number;
    else if (IS("max"))
        offer.max_frames = (int32_t)number;
    else if (IS("worker"))
        offer.has_worker = true;
    else if (IS("nothing"))
        offer.has_nothing = true;
    else if (IS("in-place"))
        offer.is_in_place = true;
    else if (IS("locale"))
        return setlocale(LC_NUMERIC, words[1]) != NULL;
    else if (IS("add") && slot_count < MAX_SLOTS)
        slots[slot_count++] = slot_create(world, words[1], offer);
    else if (IS("blocks"))
        set_blocks(words + 1);
    else if (IS("paced"))
        is_paced = true;
    else if (IS("audited"))
        is_paced = is_audited = true;
    else if (IS("priority"))
        printf("priority %d\n", !pthread_setschedparam(pthread_self(), SCHED_FIFO,
                                                       &(struct sched_param){AUDIO_PRIORITY}));
    else if (IS("offences"))
        print_offences();
    else if (IS("threads"))
        print_threads();
    else if (IS("cpu"))
        printf("cpu %.6f\n", wfx_clock_seconds(CLOCK_PROCESS_CPUTIME_ID));
    else if (IS("move"))
        return rename(words[1], words[2]) == 0;
    else
        return false;
    return true;
}

static bool obey_as_plugin(slot *last, char **words, long number)
{
    static locale_t plain;
    plain = plain ? plain : newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (IS("set"))
        *slot_control(last, words[1]) = strtof_l(words[2], NULL, plain);
    else if (IS("print"))
        printf("%s %g\n", words[1], (double)*slot_control(last, words[1]));
    else if (IS("choose"))
        slot_send_file(last, words[1], words[2] ? words[2] : "");
    else if (IS("ask"))
        slot_send_file(last, NULL, NULL);
    else if (IS("tempo"))
        slot_send_tempo(last, (float)number);
    else if (IS("restore"))
        slot_restore(last, words[1]);
    else if (IS("save"))
        slot_save(last, words[1]);
    else if (IS("activate"))
        lilv_instance_activate(slot_instance(last));
    else if (IS("deactivate"))
        lilv_instance_deactivate(slot_instance(last));
    else if (IS("settle"))
        settle(last);
    else if (IS("run"))
        run((size_t)number);
    else
        return false;
    return true;
}

static void obey(char *line)
{
    char *words[MAX_WORDS + 1] = {0};
    for (size_t i = 0; i < MAX_WORDS; i++)
        words[i] = strtok_r(i ? NULL : line, "\t\n", &line);
    if (!words[0])
        return;
    const long number = words[1] ? strtol(words[1], NULL, 10) : 0;
    if (!obey_as_host(words, number) &&
        !(slot_count && obey_as_plugin(slots[slot_count - 1], words, number)))
        errx(EXIT_FAILURE, "cannot do '%s'", words[0]);
}

int main(int argc, char **argv)
{
    FILE *input = argc == 3 ? fopen(argv[1], "rb") : NULL;
    FILE *output = input ? fopen(argv[2], "wb") : NULL;
    if (!output || !fread(in, sizeof *in, MAX_SECONDS * RATE_HZ, input))
        errx(2, "usage: IN OUT <SCRIPT");
    fclose(input);
    world = lilv_world_new();
    lilv_world_load_all(world);
    for (char line[16384]; fgets(line, sizeof line, stdin);)
        obey(line);
    while (slot_count)
        slot_destroy(slots[--slot_count]);
    print_threads();
    lilv_world_free(world);
    return fwrite(out, sizeof *out, position, output) != position || fclose(output) != 0;
}
