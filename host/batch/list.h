/* What a batch is to do: each input, its output and its chain. No sound is read to make it. */
#ifndef WFX_BATCH_LIST_H
#define WFX_BATCH_LIST_H

#include "host/batch/fingerprint.h"
#include "host/render/loudness.h"

/* The chain, as one distinct `set` of a manifest leaves it. */
typedef struct wfx_variant {
    wfx_graph_spec *spec;
    size_t index; /* in the order of first use */
    struct wfx_variant *next;

    /* Filled in by a run. */
    bool wanted, digested;
    wfx_fingerprint print;
    char *error; /* why it is not digested */
} wfx_variant;

typedef enum wfx_outcome {
    WFX_OUTCOME_PENDING,
    WFX_OUTCOME_RENDERED,
    WFX_OUTCOME_SKIPPED,
    WFX_OUTCOME_FAILED,
    WFX_OUTCOME_COUNT,
} wfx_outcome;

typedef struct wfx_item {
    char *in;
    char *out; /* relative to the list's out_dir */
    wfx_variant *variant;
    size_t line;    /* of the manifest, or 0 */
    bool converted; /* to FLAC, as its own format cannot be written */

    /* Filled in by a run. */
    wfx_stream stream;
    wfx_layout layout;
    uint64_t frames; /* of the longest input, by its header; 0 if unknown */
    wfx_outcome outcome;
    wfx_writer_totals totals;     /* for a skipped item, only the gain is set */
    wfx_loudness_result loudness; /* if the list has a target */
    char *error;                  /* why it failed; NULL if memory ran out */
} wfx_item;

/* Set the first six members, which it borrows. Release it even after a failure. */
typedef struct wfx_list {
    wfx_spec_source source;
    const char *out_dir;
    const char *extension;      /* without its dot; NULL keeps each input's */
    wfx_bus_files buses;        /* further inputs of every item, with their channels counted */
    wfx_time_range range;       /* of every input */
    wfx_loudness_target target; /* of every output */

    const char *manifest;
    wfx_item *items;
    size_t count, capacity;
    char **passed_over; /* hidden names, loops, and files that are not sound */
    size_t passed_over_count;
    wfx_variant *variants; /* newest first */
    wfx_variant *plain;    /* the one that sets nothing */
} wfx_list;

/* Adds a file under its own name, or the sound files below a folder under their paths within it.
 * An unreadable path is added too, and fails when it is rendered. Errors: those of wfx_list_vary().
 */
wfx_status wfx_list_add_path(wfx_list *list, const char *path, wfx_error *err);

/* With `mirrors`, `out` is the input's own name, and takes the list's extension.
 * Errors: WFX_ERR_MEMORY. */
wfx_status wfx_list_add_item(wfx_list *list, wfx_item item, bool mirrors, wfx_error *err);

/* The source's chain after more ID.KEY=VALUE, which replace its own overrides of those keys.
 * Errors: those of wfx_spec_create(). */
wfx_status wfx_list_vary(wfx_list *list, const char *const *settings, size_t count,
                         wfx_variant **out, wfx_error *err);

/* Where a converted file would take another's output, as a.m4a beside a.flac, it keeps its own
 * extension too. Call it once all are added. Errors: WFX_ERR_MEMORY. */
wfx_status wfx_list_separate_converted(wfx_list *list, wfx_error *err);

/* Keeps only the items of shard `index`, from 1 to `count`. */
void wfx_list_shard(wfx_list *list, uint32_t index, uint32_t count);

void wfx_list_release(wfx_list *list);

#endif
