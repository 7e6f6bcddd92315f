#include "host/graph/member_entry.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct member_entry {
    wfx_entry entry; /* first, for free() */
    char *texts[1];
    char id[];
} member_entry;

wfx_entry *wfx_member_entry_create(const wfx_entry *whole, const wfx_member *member, size_t number)
{
    const size_t id_bytes = strlen(wfx_entry_id(whole)) + sizeof ":4294967295";
    member_entry *self = calloc(1, sizeof *self + id_bytes);
    if (!self)
        return NULL;
    snprintf(self->id, id_bytes, "%s:%u", wfx_entry_id(whole), (unsigned)number);
    self->texts[0] = self->id;
    self->entry.effect = member->descriptor;

    /* The other keys keep their first word: off, all or auto. */
    wfx_value *keys = self->entry.host;
    keys[WFX_KEY_WET].word = keys[WFX_KEY_BYPASS].word = WFX_NO_WORD;
    keys[WFX_KEY_ID] = (wfx_value){WFX_NO_WORD, .count = 1, .texts = self->texts};
    if (member->channels)
        keys[WFX_KEY_ON] =
            (wfx_value){WFX_NO_WORD, .count = member->inputs, .channels = member->channels};
    return &self->entry;
}
