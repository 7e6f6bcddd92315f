#include "tests/graph/round_trip.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* `b` is absolute, and `a` may be relative to the working folder. */
static bool same_path(const char *a, const char *b)
{
    char folder[PATH_MAX];
    if (*a == '/' || !getcwd(folder, sizeof folder))
        return !strcmp(a, b);
    const size_t length = folder[1] ? strlen(folder) : 0;
    return !strncmp(b, folder, length) && b[length] == '/' && !strcmp(a, b + length + 1);
}

static bool same_value(const wfx_param *param, const wfx_value *a, const wfx_value *b)
{
    if (!a->count || (param->type != WFX_PARAM_FILES && param->type != WFX_PARAM_TABLE))
        return wfx_values_equal(a, b);
    bool same = a->word == b->word && a->count == b->count;
    for (size_t i = 0; same && !a->cells && i < a->count; i++)
        same = same_path(a->texts[i], b->texts[i]);
    for (size_t i = 0; same && i < a->count * a->width; i++)
        same = same_value(&param->fields[i % a->width], &a->cells[i], &b->cells[i]);
    return same;
}

static bool same_automation(const wfx_automation *a, const wfx_automation *b)
{
    if (!a || !b)
        return a == b;
    bool same = a->key == b->key && a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = a->points[i].seconds == b->points[i].seconds &&
               a->points[i].number == b->points[i].number;
    return same && same_automation(a->next, b->next);
}

static bool same_entries(const wfx_entry *a, const wfx_entry *b)
{
    if (!a || !b)
        return a == b;
    bool same = a->effect == b->effect && same_automation(a->automation, b->automation);
    for (size_t key = 0; same && key < wfx_key_count(a); key++)
        same = same_value(wfx_key_param(a, key), wfx_key_value(a, key), wfx_key_value(b, key));
    return same && same_entries(a->members, b->members) && same_entries(a->next, b->next);
}

static void require(bool holds, const char *fault, const char *yaml)
{
    if (holds)
        return;
    fprintf(stderr, "%s, after writing:\n%s", fault, yaml);
    abort();
}

wfx_status test_round_trip(const wfx_graph_spec *spec, wfx_spec_source source, wfx_error *err)
{
    char *yaml, path[32];
    const wfx_status status = wfx_spec_write_yaml(spec, &yaml, err);
    if (status != WFX_OK)
        return status;
    const int file = memfd_create("preset", 0);
    require(write(file, yaml, strlen(yaml)) == (ssize_t)strlen(yaml), "cannot store it", yaml);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);

    wfx_graph_spec *read;
    source = (wfx_spec_source){source.effects, path, .loaders = source.loaders};
    require(wfx_spec_create(&source, &read, err) == WFX_OK, err->message, yaml);
    require(same_entries(spec->first, read->first), "the chains differ", yaml);
    require(spec->description && read->description ? !strcmp(spec->description, read->description)
                                                   : spec->description == read->description,
            "the descriptions differ", yaml);
    wfx_spec_destroy(read);
    close(file);
    free(yaml);
    return WFX_OK;
}
