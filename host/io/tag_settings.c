#include "host/io/tag_settings.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>

#include "host/io/metadata_copy.h"

static bool is_utf8(const char *text)
{
    json_t *string = json_string(text);
    json_decref(string);
    return string != NULL;
}

wfx_status wfx_tag_setting_parse(const char *text, wfx_tag_setting *out, wfx_error *err)
{
    /* What a Vorbis comment allows, which is the strictest of the schemes. */
    const char *first = text + strspn(text, " "), *equals = first;
    while (*equals >= ' ' && *equals <= '}' && *equals != '=')
        equals++;
    size_t length = (size_t)(equals - first);
    while (length && first[length - 1] == ' ')
        length--;
    if (*equals != '=' || length == 0 || length >= sizeof out->key)
        return wfx_fail(
            err, WFX_ERR_ARGUMENT,
            "option 'tag' takes KEY=VALUE with a short key in ASCII, not '%.80s'; write "
            "one like title=Intro",
            text);

    char name[sizeof out->key] = "";
    memcpy(name, first, length);
    *out = (wfx_tag_setting){.value = equals + 1};
    const char *key = wfx_tag_key_of_name(name);
    for (size_t i = 0; key[i]; i++)
        out->key[i] = (char)toupper(key[i]);
    if (!strcmp(out->key, WFX_FLAC_MASK_TAG))
        return wfx_fail(
            err, WFX_ERR_ARGUMENT,
            "option 'tag' cannot set %s, which follows the sound's speakers; leave it out", name);
    if (!is_utf8(out->value))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "option 'tag': the value of %s is not UTF-8; convert it with iconv", name);
    return WFX_OK;
}
