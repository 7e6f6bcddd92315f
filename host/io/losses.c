#include <string.h>

#include "host/io/metadata_copy.h"

enum { MAX_ITEM_BYTES = 80 };

static bool is_listed(const char *list, const char *item)
{
    const size_t length = strlen(item);
    for (const char *at = list; (at = strstr(at, item)); at++)
        if ((at == list || (at - list > 1 && at[-2] == ',')) && (!at[length] || at[length] == ','))
            return true;
    return false;
}

void wfx_losses_add(wfx_losses *losses, const char *format, ...)
{
    char item[MAX_ITEM_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(item, sizeof item, format, arguments);
    va_end(arguments);
    if (is_listed(losses->list, item))
        return;
    if (strlen(losses->list) + strlen(item) + strlen(", ") < sizeof losses->list)
        wfx_list_add(losses->list, sizeof losses->list, "", item);
    else
        losses->unlisted++;
}

void wfx_losses_add_chunk(wfx_losses *losses, const wfx_chunk *chunk, const char *reason)
{
    static const char *const names[][2] = {
        {"bext", "bext"}, {"cue ", "cues"}, {"MARK", "markers"}, {"smpl", "loops (smpl chunk)"}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (!strcmp(chunk->id, names[i][0])) {
            wfx_losses_add(losses, "%s%s", names[i][1], reason);
            return;
        }
    }
    wfx_losses_add(losses, "%.*s chunk%s", chunk->id[3] == ' ' ? 3 : 4, chunk->id, reason);
}

void wfx_losses_tell(const wfx_losses *losses, const char *name, wfx_listener listener)
{
    static const char heading[] = "metadata not carried over from the input";
    if (losses->unlisted)
        wfx_tell(listener, WFX_WARNING, "%s: %s: %s, and %zu more", name, heading, losses->list,
                 losses->unlisted);
    else if (losses->list[0])
        wfx_tell(listener, WFX_WARNING, "%s: %s: %s", name, heading, losses->list);
}
