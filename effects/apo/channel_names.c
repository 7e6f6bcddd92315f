#include "effects/apo/channel_names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define AN_ASSIGNMENT "an assignment such as L=0.5*L+-6dB*R"

enum { NO_CHANNEL = -1, MAX_FACTOR = 1000 };

typedef char channel_name[WFX_CHANNEL_NAME_BYTES];

static const struct {
    const char *name;
    wfx_speaker speaker;
} speakers[] = {
    {"L", WFX_SPEAKER_LEFT},        {"R", WFX_SPEAKER_RIGHT},        {"C", WFX_SPEAKER_CENTRE},
    {"LFE", WFX_SPEAKER_LFE},       {"SUB", WFX_SPEAKER_LFE},        {"RL", WFX_SPEAKER_BACK_LEFT},
    {"RR", WFX_SPEAKER_BACK_RIGHT}, {"RC", WFX_SPEAKER_BACK_CENTRE}, {"SL", WFX_SPEAKER_SIDE_LEFT},
    {"SR", WFX_SPEAKER_SIDE_RIGHT},
};

typedef int comparison(const char *a, const char *b);

static wfx_speaker speaker_named(const char *name, comparison *compare)
{
    for (size_t i = 0; i < sizeof speakers / sizeof *speakers; i++)
        if (!compare(name, speakers[i].name))
            return speakers[i].speaker;
    return WFX_SPEAKER_NONE;
}

static wfx_speaker stand_in(wfx_speaker speaker)
{
    static const wfx_speaker pairs[][2] = {{WFX_SPEAKER_BACK_LEFT, WFX_SPEAKER_SIDE_LEFT},
                                           {WFX_SPEAKER_BACK_RIGHT, WFX_SPEAKER_SIDE_RIGHT}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (speaker == pairs[i][0] || speaker == pairs[i][1])
            return pairs[i][speaker == pairs[i][0]];
    return speaker;
}

int wfx_speaker_channel(const wfx_layout *layout, uint32_t channels, wfx_speaker speaker)
{
    int found = NO_CHANNEL;
    for (uint32_t i = 0; speaker != WFX_SPEAKER_NONE && i < channels; i++) {
        if (wfx_layout_speaker(layout, i) == speaker)
            return (int)i;
        found = wfx_layout_speaker(layout, i) == stand_in(speaker) ? (int)i : found;
    }
    return found;
}

static bool is_number(const char *name)
{
    return !name[strspn(name, DIGITS)];
}

/* Among the real channels and the first `known` of the others. */
static int look_up(const wfx_channel_names *self, uint32_t known, const char *name,
                   comparison *compare)
{
    const unsigned long number = is_number(name) ? strtoul(name, NULL, 10) : 0;
    if (number >= 1 && number <= self->real_count)
        return (int)number - 1;
    const int real =
        wfx_speaker_channel(&self->layout, self->real_count, speaker_named(name, compare));
    for (uint32_t i = 0; real == NO_CHANNEL && i < known; i++)
        if (!compare(name, self->names[i]))
            return (int)(self->real_count + i);
    return real;
}

/* A configuration may name more speakers than the sound has. But it is an error if the sound has no
 * left or right, because nearly every line would then be skipped. */
static wfx_status note_lacking(wfx_channel_names *self, const char *name, wfx_error *err)
{
    const wfx_speaker speaker = speaker_named(name, strcmp);
    const bool is_front = speaker == WFX_SPEAKER_LEFT || speaker == WFX_SPEAKER_RIGHT;
    if (is_front && self->real_count == 1)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "the sound is mono, and has no channel %s; put channels mix=stereo before "
                        "this effect",
                        name);
    if (is_front)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "none of the sound's %u channels is named %s; give their numbers, or "
                        "choose the speakers' channels with on=",
                        self->real_count, name);
    if (!*self->lacking)
        snprintf(self->lacking, sizeof self->lacking, "%s", name);
    return WFX_OK;
}

/* *channel is NO_CHANNEL for one that the sound lacks. */
static wfx_status find(wfx_channel_names *self, uint32_t known, char *name, int *channel,
                       wfx_error *err)
{
    *channel = look_up(self, known, name, strcmp);
    if (*channel == NO_CHANNEL)
        *channel = look_up(self, known, name, strcasecmp);
    if (*channel != NO_CHANNEL)
        return WFX_OK;
    if (speaker_named(name, strcasecmp) == WFX_SPEAKER_NONE &&
        (!is_number(name) || !name[strspn(name, "0")]))
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "there is no channel '%s'; use L, R, C, LFE, RL, RR, RC, SL, SR, a number "
                        "from 1, or a name that an earlier Copy line has made",
                        name);
    for (char *at = name; *at; at++)
        *at = (char)(*at >= 'a' ? *at - 'a' + 'A' : *at);
    return note_lacking(self, name, err);
}

static bool scan_name(wfx_scanner *line, channel_name name)
{
    const size_t length = wfx_scan_end(line) ? 0 : strcspn(line->at, " \t,=+*");
    if (length == 0 || length >= sizeof(channel_name))
        return false;
    snprintf(name, sizeof(channel_name), "%.*s", (int)length, line->at);
    line->at += length;
    return true;
}

wfx_status wfx_channel_line_scan(wfx_scanner *line, wfx_channel_names *names, bool *selected,
                                 wfx_error *err)
{
    const size_t count = names->real_count + names->virtual_count;
    memset(selected, false, count * sizeof *selected);
    *names->lacking = '\0';
    wfx_status status = WFX_OK;
    while (status == WFX_OK && !wfx_scan_end(line)) {
        channel_name name;
        int channel = NO_CHANNEL;
        if (!scan_name(line, name))
            return wfx_scan_refuse(line, "channels such as L R, 1 2 or all", err);
        if (!strcasecmp(name, "all"))
            memset(selected, true, count * sizeof *selected);
        else
            status = find(names, names->virtual_count, name, &channel, err);
        if (channel != NO_CHANNEL)
            selected[channel] = true;
        wfx_scan_word(line, ",");
    }
    return status;
}

/* Letter case counts here, as in Equalizer APO, where l can hold a copy of L. */
static wfx_status find_target(wfx_channel_names *self, const char *name, uint32_t *channel,
                              wfx_error *err)
{
    const int found = look_up(self, self->virtual_count, name, strcmp);
    *channel = found == NO_CHANNEL ? self->real_count + self->virtual_count : (uint32_t)found;
    if (found != NO_CHANNEL)
        return WFX_OK;
    if (self->virtual_count == WFX_MAX_VIRTUAL_CHANNELS)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "a configuration has at most %d virtual channels; use some of them again",
                        WFX_MAX_VIRTUAL_CHANNELS);
    snprintf(self->names[self->virtual_count++], sizeof(channel_name), "%s", name);
    return is_number(name) || speaker_named(name, strcasecmp) != WFX_SPEAKER_NONE
               ? note_lacking(self, name, err)
               : WFX_OK;
}

/* Takes a factor and its star, or a constant, or nothing. A whole number but 0 is a channel. */
static bool scan_factor(wfx_scanner *line, double *factor, bool *is_constant)
{
    wfx_scanner ahead = {.at = line->at};
    double number;
    if (!wfx_scan_number(&ahead, &number))
        return false;
    const bool has_mark = strcspn(line->at, ".,") < (size_t)(ahead.at - line->at);
    wfx_scanner unit = ahead;
    const bool in_db = wfx_scan_word(&unit, "dB") && *unit.at != '=';
    ahead = in_db ? unit : ahead;
    const bool ends = !*ahead.at || strchr(" \t+", *ahead.at);
    *is_constant = !wfx_scan_word(&ahead, "*");
    if (*is_constant && !(ends && (has_mark || (number == 0 && !in_db))))
        return false;
    *factor = in_db ? pow(10, number / 20) : number;
    line->at = ahead.at;
    return true;
}

/* A source that the sound lacks is silence. */
static wfx_status scan_term(wfx_scanner *line, wfx_channel_names *names, uint32_t known,
                            wfx_copy_term *term, wfx_error *err)
{
    bool is_constant;
    term->input = WFX_COPY_CONSTANT;
    term->gain = 1;
    if (!scan_factor(line, &term->gain, &is_constant))
        is_constant = false;
    wfx_status status = wfx_setting_check("a factor", term->gain, -MAX_FACTOR, MAX_FACTOR, err);
    if (status != WFX_OK || is_constant)
        return status;

    channel_name name;
    int channel;
    if (!scan_name(line, name))
        return wfx_scan_refuse(line, "a channel or a constant", err);
    status = find(names, known, name, &channel, err);
    if (status != WFX_OK && strchr(name, '-'))
        return wfx_fail(err, status, "there is no channel '%s'; to subtract, write as in L=L+-1*R",
                        name);
    if (channel == NO_CHANNEL)
        term->gain = 0;
    else
        term->input = (uint32_t)channel;
    return status;
}

static size_t forget_target(wfx_copy_term *terms, size_t count, uint32_t target)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (terms[i].output != target)
            terms[kept++] = terms[i];
    return kept;
}

/* Every source is read before any target is written, and a target's last assignment holds. */
wfx_status wfx_copy_line_scan(wfx_scanner *line, wfx_channel_names *names, wfx_copy_term *terms,
                              size_t *count, wfx_error *err)
{
    const uint32_t virtual_before = names->virtual_count;
    *names->lacking = '\0';
    *count = 0;
    wfx_status status = WFX_OK;
    while (status == WFX_OK && !wfx_scan_end(line)) {
        wfx_scanner start = *line;
        channel_name name;
        uint32_t target;
        if (!scan_name(line, name) || !wfx_scan_word(line, "="))
            return wfx_scan_refuse(&start, AN_ASSIGNMENT, err);
        status = find_target(names, name, &target, err);
        *count = forget_target(terms, *count, target);
        for (bool more = true; more && status == WFX_OK; more = wfx_scan_word(line, "+")) {
            if (*count == WFX_MAX_COPY_TERMS)
                return wfx_fail(err, WFX_ERR_CONTENT,
                                "a Copy line has at most %d terms; share them among several",
                                WFX_MAX_COPY_TERMS);
            terms[*count].output = target;
            status = scan_term(line, names, virtual_before, &terms[(*count)++], err);
        }
    }
    return status;
}
