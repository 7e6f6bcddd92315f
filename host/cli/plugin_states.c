#include "host/cli/plugin_states.h"

#include <sys/stat.h>

#include "host/cli/output.h"
#include "host/cli/print.h"
#include "host/io/staged.h"
#include "host/plugins/hosted.h"

typedef struct request {
    wfx_phrase id;
    const char *path; /* empty if it was left out */
} request;

static request request_at(const cli_line *line, size_t index)
{
    const char *text = line->values[OPTION_SAVE_STATE].texts[index];
    const size_t length = strcspn(text, "=");
    request out = {.path = text + length + (text[length] == '=')};
    wfx_phrase_add(&out.id, "%.*s", (int)length, text);
    return out;
}

/* Whether the command line already uses this path, for a sound or for an earlier state. */
static bool is_taken(const cli_line *line, size_t file_operands, size_t index)
{
    static const cli_option_id options[] = {OPTION_RECORD, OPTION_OUT, OPTION_SAVE_STATE};
    const char *path = request_at(line, index).path;
    bool taken = cli_is_dash(path);
    for (size_t i = 0; i < file_operands; i++)
        taken = taken || wfx_staged_same_target(path, line->operands[i]);
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        const wfx_value *value = &line->values[options[i]];
        for (size_t k = 0; k < (options[i] == OPTION_SAVE_STATE ? index : value->count); k++) {
            const char *text = value->texts[k], *equals = strchr(text, '=');
            taken = taken || wfx_staged_same_target(path, equals ? equals + 1 : text);
        }
    }
    return taken;
}

static wfx_status check_writable(const char *path, wfx_error *err)
{
    struct stat existing;
    if (stat(path, &existing) == 0 && !S_ISREG(existing.st_mode))
        return wfx_fail(err, WFX_ERR_FILE, "%s: is not a plain file; name one for the state", path);
    wfx_staged trial;
    const int cause = wfx_staged_open(&trial, path);
    wfx_staged_close(&trial);
    if (cause)
        return wfx_fail(err, WFX_ERR_FILE, "%s: cannot write the state: %s; check the path", path,
                        strerror(cause));
    return WFX_OK;
}

static wfx_status check_request(const cli_line *line, const wfx_graph_spec *spec, request wanted,
                                wfx_error *err)
{
    const wfx_entry *entry = wfx_entries_find(spec->first, wanted.id.text);
    if (!*wanted.path || !entry || !entry->plugin || !entry->plugin->keeps_state)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "--save-state takes ID=FILE, with the id of an LV2, CLAP or VST3 plugin of "
                        "the chain, not " WFX_QUOTED "; write it as in vst3=hall.vstpreset",
                        wanted.id.text);
    /* A plugin may bring its own state up to date. */
    const wfx_value *own = wfx_hosted_state((const wfx_hosted *)entry->effect, entry->values);
    wfx_status status = own && wfx_staged_same_target(wanted.path, own->texts[0])
                            ? WFX_OK
                            : cli_output_check(line, wanted.path, spec, err);
    if (status == WFX_OK)
        status = check_writable(wanted.path, err);
    return status == WFX_OK ? cli_refuse_existing(line, wanted.path, err) : status;
}

wfx_status cli_states_check(const cli_line *line, size_t file_operands, wfx_processor *processor,
                            wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < line->values[OPTION_SAVE_STATE].count && status == WFX_OK; i++) {
        const request wanted = request_at(line, i);
        if (!processor)
            return wfx_fail(err, WFX_ERR_ARGUMENT,
                            "--save-state needs a single chain; play that one by itself");
        if (*wanted.path && is_taken(line, file_operands, i))
            return wfx_fail(err, WFX_ERR_ARGUMENT,
                            "%s: --save-state needs a file of its own; choose another name",
                            wanted.path);
        status = check_request(line, wfx_processor_spec(processor), wanted, err);
    }
    return status;
}

wfx_status cli_states_save(const cli_line *line, wfx_processor *processor, wfx_error *err)
{
    wfx_status last = WFX_OK;
    for (size_t i = 0; i < line->values[OPTION_SAVE_STATE].count; i++) {
        const request wanted = request_at(line, i);
        const wfx_status status =
            wfx_checked(wfx_processor_save_state(processor, wanted.id.text, wanted.path), err);
        if (status == WFX_OK)
            wfx_tell(cli_listener(line), WFX_NOTE, "wrote %s", wanted.path);
        else
            last = status;
    }
    return last;
}
