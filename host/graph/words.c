#include "host/graph/words.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "host/graph/phrase.h"

static bool looks_like_number(const char *word)
{
    size_t numeric_length = strspn(word, "+-.0123456789");
    return strcspn(word, "0123456789") < numeric_length && !strpbrk(word + numeric_length, "./") &&
           word[numeric_length - 1] != '.';
}

/* A word that cannot be an effect's name is usually a misplaced value or file name. */
static wfx_status refuse_stray(const wfx_draft *current, const char *word, wfx_error *err)
{
    if (current && wfx_entry_param(current->entry, word))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "%s: %s has no value; write %s=VALUE, with no spaces",
                        wfx_effect_name(current->entry->effect), word, word);
    if (looks_like_number(word))
        return wfx_fail(
            err, WFX_ERR_ARGUMENT,
            WFX_QUOTED " is not an effect; a value needs its key, as in gain level=-3dB", word);
    if (strpbrk(word, "./"))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        WFX_QUOTED " looks like a file, not an effect; render takes one input and "
                                   "one output, an impulse response is ir=FILE, and a preset is "
                                   "option 'preset=FILE'",
                        word);
    if (strchr(word, ' '))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        WFX_QUOTED " is not an effect; leave out the quotes around the chain",
                        word);
    return WFX_ERR_ARGUMENT;
}

/* `words` is the loader's word and all that follow it. */
static wfx_status read_plugin(wfx_builder *builder, const wfx_loader *loader, wfx_draft **current,
                              const char *const *words, size_t count, wfx_error *err)
{
    const char *selectors[WFX_MAX_SELECTORS] = {0};
    for (size_t i = 1; i < count && strchr(words[i], '='); i++) {
        wfx_phrase key = {0};
        wfx_phrase_add(&key, "%.*s", (int)strcspn(words[i], "="), words[i]);
        const int selector = wfx_loader_selector(loader, key.text);
        if (selector == WFX_NO_WORD)
            continue;
        if (selectors[selector])
            return wfx_fail(err, WFX_ERR_ARGUMENT, "%s: %s is given twice; keep one", loader->name,
                            key.text);
        selectors[selector] = strchr(words[i], '=') + 1;
    }
    const wfx_loaded *plugin;
    wfx_status status = wfx_loader_load(loader, words[0], selectors, "", &plugin, err);
    return status == WFX_OK ? wfx_builder_add_plugin(builder, plugin, current, err) : status;
}

static wfx_status read_name(wfx_builder *builder, wfx_draft **current, const char *const *words,
                            size_t count, wfx_error *err)
{
    const char *word = words[0];
    if (!strcasecmp(word, "end")) {
        *current = NULL;
        return wfx_builder_end_group(builder, err);
    }
    const wfx_loader *loader = wfx_loader_find(builder->loaders, builder->effects, word);
    if (loader)
        return read_plugin(builder, loader, current, words, count, err);
    const wfx_descriptor *effect;
    if (wfx_effect_find(builder->effects, word, &effect, err) != WFX_OK)
        return refuse_stray(*current, word, err);
    return wfx_builder_add(builder, word, current, err);
}

static wfx_status read_setting(wfx_builder *builder, wfx_draft *current, const char *word,
                               wfx_error *err)
{
    if (!current && builder->count)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        WFX_QUOTED " follows 'end'; a group's keys go right after 'group'", word);
    if (!current)
        return wfx_fail(
            err, WFX_ERR_ARGUMENT,
            WFX_QUOTED " comes before any effect; name one first, as in gain level=-3dB", word);

    size_t key_length = strcspn(word, "=");
    char *key = strndup(word, key_length);
    if (!key)
        return wfx_out_of_memory(err);
    wfx_status status = wfx_builder_set(builder, current, key, word + key_length + 1, err);
    free(key);
    return status;
}

wfx_status wfx_words_read(wfx_builder *builder, const char *const *words, size_t count,
                          wfx_error *err)
{
    wfx_draft *current = NULL;
    for (size_t i = 0; i < count; i++) {
        /* Only a plugin's keys hold spaces, so "gain level=-3dB" in quotes is taken for a name. */
        const char *ends = current && current->entry->plugin ? "=" : "= ";
        bool is_setting = words[i][strcspn(words[i], ends)] == '=';
        wfx_status status = is_setting ? read_setting(builder, current, words[i], err)
                                       : read_name(builder, &current, words + i, count - i, err);
        if (status != WFX_OK)
            return status;
    }
    if (builder->depth > 0)
        return wfx_fail(err, WFX_ERR_ARGUMENT, "a 'group' is still open; close it with 'end'");
    return WFX_OK;
}
