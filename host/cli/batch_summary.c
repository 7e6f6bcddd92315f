#include "host/cli/batch_summary.h"

#include <math.h>

#include "host/batch/filename.h"
#include "host/cli/output.h"
#include "host/cli/print.h"

enum { MOST_NAMED = 10, NAMES_BYTES = 1000 };

/* Which files clipped or were turned down, and by how much. */
typedef struct levels {
    wfx_writer_totals all; /* the sum of the clipped samples, the highest peak, the lowest gain */
    size_t clipped_files, turned_down_files;
    const wfx_item *loudest, *most_turned_down;
} levels;

static bool is_done(const wfx_item *item)
{
    return item->outcome == WFX_OUTCOME_RENDERED || item->outcome == WFX_OUTCOME_SKIPPED;
}

static bool is_turned_down(const wfx_item *item)
{
    return is_done(item) && item->totals.gain < 1;
}

static levels sum_levels(const wfx_list *list)
{
    levels sum = {.all = {.gain = 1, .floating = true}};
    for (const wfx_item *item = list->items; item < list->items + list->count; item++) {
        const wfx_writer_totals *own = &item->totals;
        if (is_turned_down(item)) {
            sum.turned_down_files++;
            sum.most_turned_down = own->gain < sum.all.gain ? item : sum.most_turned_down;
            sum.all.gain = fmin(sum.all.gain, own->gain);
        }
        if (item->outcome == WFX_OUTCOME_RENDERED && own->clipped) {
            sum.clipped_files++;
            sum.loudest = own->peak > sum.all.peak ? item : sum.loudest;
            sum.all.peak = fmax(sum.all.peak, own->peak);
            sum.all.clipped += own->clipped;
            sum.all.floating = sum.all.floating && own->floating;
        }
    }
    return sum;
}

static wfx_error name_files(const wfx_list *list, const wfx_item *first, size_t count)
{
    wfx_error text;
    wfx_error_set(&text, "%.1500s", wfx_filename_join(list->out_dir, first->out).text);
    if (count > 1)
        wfx_error_set(&text, "%s and %s", text.message, cli_count(count - 1, "other file").text);
    return text;
}

static void tell_levels(wfx_listener listener, const wfx_list *list, const levels *sum)
{
    const double cut_db = fmax(-cli_gain_db(&sum->all), 0.01);
    if (sum->loudest)
        wfx_tell(listener, WFX_WARNING, "%s: %s",
                 name_files(list, sum->loudest, sum->clipped_files).message,
                 cli_overs_phrase(&sum->all).text);
    if (sum->most_turned_down)
        wfx_tell(listener, WFX_WARNING,
                 "%s: turned down by %s%.2f dB, so that nothing clips; to keep all the files in "
                 "balance, end the chain with '%s'",
                 name_files(list, sum->most_turned_down, sum->turned_down_files).message,
                 sum->turned_down_files > 1 ? "up to " : "", cut_db, cli_gain_words(cut_db).text);
}

static void tell_limiting(wfx_listener listener, const wfx_list *list)
{
    const wfx_item *most = NULL;
    size_t count = 0;
    for (const wfx_item *item = list->items; item < list->items + list->count; item++) {
        if (item->outcome == WFX_OUTCOME_RENDERED && item->loudness.limiting_db > 0) {
            most = !most || item->loudness.limiting_db > most->loudness.limiting_db ? item : most;
            count++;
        }
    }
    if (most)
        wfx_tell(listener, WFX_NOTE, "%s: limited by up to %.1f dB, to stay under the ceiling",
                 name_files(list, most, count).message, fmax(most->loudness.limiting_db, 0.1));
}

/* Lists the skipped files, several to a line. */
static void name_passed_over(wfx_listener listener, const wfx_list *list)
{
    for (size_t i = 0; i < list->passed_over_count;) {
        wfx_error names;
        wfx_error_set(&names, "%s", list->passed_over[i++]);
        while (i < list->passed_over_count &&
               strlen(names.message) + strlen(list->passed_over[i]) < NAMES_BYTES)
            wfx_error_set(&names, "%s, %s", names.message, list->passed_over[i++]);
        wfx_tell(listener, WFX_NOTE, "skipped, as hidden or without a sound file's extension: %s",
                 names.message);
    }
}

/* Returns the new row, which the array owns. */
static json_t *add_item(json_t *array, const wfx_list *list, const wfx_item *item)
{
    json_t *out = cli_json_text(wfx_filename_join(list->out_dir, item->out).text);
    json_t *row = json_pack("{so so}", "in", cli_json_text(item->in), "out", out);
    return json_array_append_new(array, row) == 0 ? row : NULL;
}

static json_t *describe_loudness(const wfx_list *list)
{
    json_t *rows = json_array();
    for (const wfx_item *item = list->items; item < list->items + list->count; item++)
        if (is_done(item))
            cli_loudness_describe(&item->loudness, add_item(rows, list, item));
    return rows;
}

static void print_json(const wfx_list *list, wfx_backend backend, const size_t *counts,
                       const levels *sum, double seconds)
{
    json_t *failures = json_array(), *turned_down = json_array(), *passed_over = json_array();
    for (const wfx_item *item = list->items; item < list->items + list->count; item++) {
        if (item->outcome == WFX_OUTCOME_FAILED)
            json_object_set_new(add_item(failures, list, item), "error",
                                cli_json_message(item->error));
        if (is_turned_down(item))
            json_object_set_new(add_item(turned_down, list, item), "gain_db",
                                json_real(cli_gain_db(&item->totals)));
    }
    for (size_t i = 0; i < list->passed_over_count; i++)
        json_array_append_new(passed_over, cli_json_text(list->passed_over[i]));

    const bool chosen = backend != WFX_BACKEND_AUTO;
    json_t *result = json_pack("{ss? sI sI sI sI sI sI so sI sf so so sf}",           //
                               "backend", chosen ? wfx_backend_names[backend] : NULL, //
                               "files", (json_int_t)list->count,                      //
                               "rendered", (json_int_t)counts[WFX_OUTCOME_RENDERED],  //
                               "skipped", (json_int_t)counts[WFX_OUTCOME_SKIPPED],    //
                               "failed", (json_int_t)counts[WFX_OUTCOME_FAILED],      //
                               "unfinished", (json_int_t)counts[WFX_OUTCOME_PENDING], //
                               "passed_over", (json_int_t)list->passed_over_count,    //
                               "passed_over_paths", passed_over,                      //
                               "clipped", (json_int_t)sum->all.clipped,               //
                               "gain_db", cli_gain_db(&sum->all),                     //
                               "turned_down", turned_down,                            //
                               "failures", failures,                                  //
                               "seconds", seconds);
    if (list->target.has_ceiling)
        json_object_set_new(result, "loudness", describe_loudness(list));
    cli_print_json(result);
    json_decref(result);
}

static wfx_status name_failures(const wfx_list *list, const size_t *counts, wfx_error *err)
{
    const size_t failed = counts[WFX_OUTCOME_FAILED];
    wfx_error_set(err, "%zu of %s failed", failed, cli_count(list->count, "file").text);
    size_t named = 0;
    for (size_t i = 0; i < list->count && named < MOST_NAMED; i++)
        if (list->items[i].outcome == WFX_OUTCOME_FAILED)
            wfx_error_set(err, "%s%s %s", err->message, named++ ? "," : ":", list->items[i].in);
    if (named < failed)
        wfx_error_set(err, "%s and %zu more, which --json lists", err->message, failed - named);
    if (counts[WFX_OUTCOME_PENDING])
        wfx_error_set(err, "%s; no working GPU was left for the other %zu, so run it again",
                      err->message, counts[WFX_OUTCOME_PENDING]);
    return WFX_ERR_FILE;
}

wfx_status cli_batch_summary(const cli_line *line, const wfx_list *list, wfx_backend backend,
                             double seconds, wfx_error *err)
{
    size_t counts[WFX_OUTCOME_COUNT] = {0};
    for (size_t i = 0; i < list->count; i++)
        counts[list->items[i].outcome]++;
    const levels sum = sum_levels(list);
    const wfx_listener listener = cli_listener(line);
    name_passed_over(listener, list);
    tell_levels(listener, list, &sum);
    tell_limiting(listener, list);

    wfx_phrase others = {0};
    if (list->passed_over_count)
        wfx_phrase_add(&others, "; passed over %zu", list->passed_over_count);
    wfx_tell(listener, WFX_NOTE, "%s: %zu rendered, %zu up to date, %zu failed, in %.2f s%s",
             list->out_dir, counts[WFX_OUTCOME_RENDERED], counts[WFX_OUTCOME_SKIPPED],
             counts[WFX_OUTCOME_FAILED], seconds, others.text);
    if (cli_given(line, OPTION_JSON))
        print_json(list, backend, counts, &sum, seconds);
    return counts[WFX_OUTCOME_FAILED] ? name_failures(list, counts, err) : WFX_OK;
}
