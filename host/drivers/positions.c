#include "host/drivers/positions.h"

#include <string.h>

#include "host/graph/phrase.h"

/* In the order of wfx_speaker. */
static const char *const names[WFX_MASK_BITS + 1] = {NULL,  "FL",  "FR",  "FC",  "LFE", "RL", "RR",
                                                     "FLC", "FRC", "RC",  "SL",  "SR",  "TC", "TFL",
                                                     "TFC", "TFR", "TRL", "TRC", "TRR"};

static const struct {
    const char *name, *list;
} usual_layouts[] = {
    {"mono", "FC"},
    {"stereo", "FL,FR"},
    {"2.1", "FL,FR,LFE"},
    {"quad", "FL,FR,RL,RR"},
    {"5.1", "FL,FR,FC,LFE,RL,RR"},
    {"7.1", "FL,FR,FC,LFE,RL,RR,SL,SR"},
    {"7.1.4", "FL,FR,FC,LFE,RL,RR,SL,SR,TFL,TFR,TRL,TRR"},
};

enum { USUAL_LAYOUTS = sizeof usual_layouts / sizeof *usual_layouts };

wfx_speaker wfx_position_named(const char *name, size_t length)
{
    for (wfx_speaker speaker = WFX_SPEAKER_LEFT; speaker <= WFX_SPEAKER_TOP_BACK_RIGHT; speaker++)
        if (strlen(names[speaker]) == length && !strncasecmp(names[speaker], name, length))
            return speaker;
    return WFX_SPEAKER_NONE;
}

static wfx_status refuse(const char *name, size_t length, wfx_error *err)
{
    wfx_phrase choices = {0};
    for (size_t i = 0; i < USUAL_LAYOUTS; i++)
        wfx_phrase_add(&choices, "%s, ", usual_layouts[i].name);
    wfx_phrase_add(&choices, "or a list from");
    for (size_t i = 1; i <= WFX_MASK_BITS; i++)
        wfx_phrase_add(&choices, "%c%s", i > 1 ? ',' : ' ', names[i]);
    return wfx_fail(err, WFX_ERR_ARGUMENT, "option 'layout' has no speaker '%.*s'; give %s",
                    length < 40 ? (int)length : 40, name, choices.text);
}

wfx_status wfx_positions_parse(const char *text, wfx_layout *out, uint32_t *channels,
                               wfx_error *err)
{
    static const char separators[] = ", ";
    for (size_t i = 0; i < USUAL_LAYOUTS; i++)
        if (!strcasecmp(text, usual_layouts[i].name))
            text = usual_layouts[i].list;
    *out = (wfx_layout){0};
    *channels = 0;
    do {
        const size_t length = strcspn(text, separators);
        const wfx_speaker speaker = wfx_position_named(text, length);
        if (speaker == WFX_SPEAKER_NONE)
            return refuse(text, length, err);
        if (memchr(out->speakers, (int)speaker, *channels))
            return wfx_fail(err, WFX_ERR_ARGUMENT, "option 'layout' has %s twice; leave out one",
                            names[speaker]);
        out->speakers[(*channels)++] = (uint8_t)speaker;
        text += length + strspn(text + length, separators);
    } while (*text);
    return WFX_OK;
}
