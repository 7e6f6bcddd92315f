#include "effects/binaural/speakers.h"

#include <math.h>
#include <string.h>

enum { SURROUND_DEGREES = 110 };

static const struct {
    char name[sizeof "LFE"];
    wfx_head_direction direction;
} speakers[WFX_MASK_BITS + 1] = {
    [WFX_SPEAKER_LEFT] = {"L", {30, 0}},
    [WFX_SPEAKER_RIGHT] = {"R", {-30, 0}},
    [WFX_SPEAKER_CENTRE] = {"C", {0, 0}},
    [WFX_SPEAKER_LFE] = {"LFE", {0, 0}},
    [WFX_SPEAKER_BACK_LEFT] = {"Lb", {135, 0}},
    [WFX_SPEAKER_BACK_RIGHT] = {"Rb", {-135, 0}},
    [WFX_SPEAKER_LEFT_OF_CENTRE] = {"Lc", {15, 0}},
    [WFX_SPEAKER_RIGHT_OF_CENTRE] = {"Rc", {-15, 0}},
    [WFX_SPEAKER_BACK_CENTRE] = {"Cb", {180, 0}},
    [WFX_SPEAKER_SIDE_LEFT] = {"Ls", {90, 0}},
    [WFX_SPEAKER_SIDE_RIGHT] = {"Rs", {-90, 0}},
    [WFX_SPEAKER_TOP_CENTRE] = {"Tc", {0, 90}},
    [WFX_SPEAKER_TOP_FRONT_LEFT] = {"Tfl", {45, 30}},
    [WFX_SPEAKER_TOP_FRONT_CENTRE] = {"Tfc", {0, 30}},
    [WFX_SPEAKER_TOP_FRONT_RIGHT] = {"Tfr", {-45, 30}},
    [WFX_SPEAKER_TOP_BACK_LEFT] = {"Tbl", {135, 30}},
    [WFX_SPEAKER_TOP_BACK_CENTRE] = {"Tbc", {180, 30}},
    [WFX_SPEAKER_TOP_BACK_RIGHT] = {"Tbr", {-135, 30}},
};

wfx_head_direction wfx_speaker_direction(wfx_speaker speaker)
{
    return speakers[speaker].direction;
}

static bool is_back(wfx_speaker speaker)
{
    return speaker == WFX_SPEAKER_BACK_LEFT || speaker == WFX_SPEAKER_BACK_RIGHT;
}

static bool is_side(wfx_speaker speaker)
{
    return speaker == WFX_SPEAKER_SIDE_LEFT || speaker == WFX_SPEAKER_SIDE_RIGHT;
}

static uint32_t find_or_add(wfx_speakers *self, wfx_head_direction direction)
{
    for (uint32_t i = 0; i < self->direction_count; i++)
        if (self->directions[i].azimuth == direction.azimuth &&
            self->directions[i].elevation == direction.elevation)
            return i;
    self->directions[self->direction_count] = direction;
    return self->direction_count++;
}

wfx_status wfx_speakers_place(const wfx_layout *layout, uint32_t channels, wfx_speakers *out,
                              wfx_error *err)
{
    if (layout->b_format)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the sound is ambisonic B-format, whose channels are not speakers; decode "
                        "it to a file for speakers first");
    *out = (wfx_speakers){.layout = *layout};
    /* Some writers mark a mono file as the left speaker. */
    if (channels == 1)
        out->layout.speakers[0] = WFX_SPEAKER_CENTRE;

    bool backs = false, sides = false;
    for (uint32_t channel = 0; channel < channels; channel++) {
        const wfx_speaker speaker = wfx_layout_speaker(&out->layout, channel);
        if (speaker == WFX_SPEAKER_NONE)
            return wfx_fail(
                err, WFX_ERR_CONTENT,
                "channel %u of %u has no speaker; give the file a channel mask that "
                "names them all, or use channels pick= to make stereo, 5.1 or 7.1 first",
                channel + 1, channels);
        backs = backs || is_back(speaker);
        sides = sides || is_side(speaker);
    }

    find_or_add(out, speakers[WFX_SPEAKER_LEFT].direction);
    find_or_add(out, speakers[WFX_SPEAKER_RIGHT].direction);
    for (uint32_t channel = 0; channel < channels; channel++) {
        const wfx_speaker speaker = wfx_layout_speaker(&out->layout, channel);
        wfx_head_direction direction = speakers[speaker].direction;
        /* Files call the one surround pair of 5.1 by either name. */
        if ((is_back(speaker) && !sides) || (is_side(speaker) && !backs))
            direction.azimuth = copysign(SURROUND_DEGREES, direction.azimuth);
        out->direction_of[channel] = find_or_add(out, direction);
        const size_t used = strlen(out->names);
        snprintf(out->names + used, sizeof out->names - used, "%s%s", channel ? ", " : "",
                 speakers[speaker].name);
    }
    return WFX_OK;
}
