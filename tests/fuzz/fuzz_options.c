/* A command line, one word to a line, with its setlist, automation, MIDI map and tags. A refusal
 * gives a reason. */
#include <stdlib.h>
#include <string.h>

#include "host/cli/live/map.h"
#include "host/cli/live/setlist.h"
#include "host/io/tag_settings.h"
#include "tests/fuzz/fuzz.h"

enum { MAX_WORDS = 200 };

/* The linker puts this in the place of the loaders, so that no word can load a plugin. */
const wfx_loader __wrap_wfx_plugin_loaders[1];

static cli_option_set every_option(const char *command)
{
    (void)command;
    return ~(cli_option_set)0;
}

static wfx_status read_chains(const cli_line *line, wfx_error *err)
{
    cli_setlist setlist = {0};
    wfx_midi_map map = {0};
    wfx_status status = cli_given(line, OPTION_SETLIST)
                            ? cli_setlist_read(line, &setlist, err)
                            : cli_spec_create(line, 0, &setlist.specs[setlist.count++], err);
    if (status == WFX_OK)
        status = cli_map_read(line, setlist.specs, setlist.count, &map, err);
    free(map.bindings);
    cli_setlist_release(&setlist);
    return status;
}

static wfx_status read_tags(const wfx_value *tags, wfx_error *err)
{
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < tags->count && status == WFX_OK; i++)
        status = wfx_tag_setting_parse(tags->texts[i], &(wfx_tag_setting){0}, err);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size), *words[MAX_WORDS + 1] = {text};
    int count = 1;
    for (char *rest = text; rest && *rest && count < MAX_WORDS;)
        words[count++] = strsep(&rest, "\n");

    cli_line line;
    wfx_error err = {""};
    fuzz_enter_empty_folder();
    if (cli_line_parse(count, words, every_option, &line, &err) != WFX_OK ||
        read_tags(&line.values[OPTION_TAG], &err) != WFX_OK || read_chains(&line, &err) != WFX_OK)
        fuzz_require(*cli_spell_flags(err.message).message);
    cli_line_release(&line);
    free(text);
    return 0;
}
