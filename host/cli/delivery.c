#include "host/cli/delivery.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "host/analysis/decibels.h"
#include "host/cli/phrases.h"

enum { LOWEST_LUFS = -60, LONGEST_SECONDS = 10000000 };

static wfx_status parse_loudness(const char *text, double *lufs, wfx_error *err)
{
    static const char *const units[] = {"", "LUFS", "LKFS", NULL};
    char *end;
    *lufs = strtod(text, &end);
    if (end > text && wfx_word_find(units, end + strspn(end, " ")) != WFX_NO_WORD &&
        *lufs >= LOWEST_LUFS && *lufs <= 0)
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_ARGUMENT,
                    "--loudness takes %d to 0 LUFS, not " WFX_QUOTED
                    "; write one like -16LUFS, in plain ASCII",
                    LOWEST_LUFS, text);
}

/* Specifications write a ceiling in dBTP. */
static wfx_status parse_ceiling(const char *text, double *ceiling_db, wfx_error *err)
{
    static const wfx_param param = {"--ceiling", .unit = WFX_UNIT_DB, .min = -30};
    const char *unit = strcasestr(text, "dBTP");
    const wfx_phrase plain =
        cli_say("%.*s", (int)strlen(text) - (unit && !unit[strlen("dBTP")] ? 2 : 0), text);
    wfx_value value = {0};
    const wfx_status status = wfx_value_parse(&param, plain.text, &value, err);
    *ceiling_db = value.number;
    return status;
}

wfx_status cli_loudness_target(const cli_line *line, wfx_loudness_target *out, wfx_error *err)
{
    const bool has_lufs = cli_given(line, OPTION_LOUDNESS);
    *out = (wfx_loudness_target){.has_ceiling = has_lufs || cli_given(line, OPTION_CEILING),
                                 .has_lufs = has_lufs};
    const wfx_status status =
        out->has_ceiling ? parse_ceiling(cli_text(line, OPTION_CEILING), &out->ceiling_db, err)
                         : WFX_OK;
    return status == WFX_OK && has_lufs
               ? parse_loudness(cli_text(line, OPTION_LOUDNESS), &out->lufs, err)
               : status;
}

wfx_status cli_tag_settings(const cli_line *line, wfx_tag_settings *out, wfx_error *err)
{
    *out = (wfx_tag_settings){line->values[OPTION_TAG].texts, line->values[OPTION_TAG].count};
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < out->count && status == WFX_OK; i++)
        status = wfx_tag_setting_parse(out->texts[i], &(wfx_tag_setting){0}, err);
    return status;
}

/* M:SS or H:MM:SS, whose seconds may have a fraction; NaN for anything else. */
static double clock_seconds(const char *text)
{
    double seconds = 0;
    for (int field = 0; field < 3 && isdigit((unsigned char)*text); field++) {
        const size_t length = strcspn(text, ":");
        char *end;
        const double number = strtod(text, &end);
        if (end != text + length || strspn(text, *end ? "0123456789" : "0123456789.") < length ||
            (field > 0 && number >= 60))
            break;
        seconds = 60 * seconds + number;
        if (!*end)
            return seconds;
        text = end + 1;
    }
    return NAN;
}

static wfx_status parse_time(const cli_line *line, cli_option_id id, double *seconds,
                             wfx_error *err)
{
    const char *text = cli_text(line, id);
    const wfx_param param = {cli_options[id].param.name, .unit = WFX_UNIT_SECONDS,
                             .needs_unit = true, .max = LONGEST_SECONDS};
    wfx_value value = {0};
    wfx_status status = WFX_OK;
    if (text && !strchr(text, ':'))
        status = wfx_value_parse(&param, text, &value, err);
    else if (text && !((value.number = clock_seconds(text)) <= LONGEST_SECONDS))
        status =
            wfx_fail(err, WFX_ERR_ARGUMENT,
                     "%s takes a time, not " WFX_QUOTED "; write one like 90s, 1:30 or 1:02:03.5",
                     param.name, text);
    *seconds = value.number;
    return status;
}

wfx_status cli_time_range(const cli_line *line, wfx_time_range *out, wfx_error *err)
{
    wfx_status status = parse_time(line, OPTION_START, &out->start_seconds, err);
    if (status == WFX_OK)
        status = parse_time(line, OPTION_LENGTH, &out->length_seconds, err);
    if (status == WFX_OK && cli_given(line, OPTION_LENGTH) && out->length_seconds == 0)
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "--length is 0; leave it out to use the rest of the input");
    return status;
}

wfx_phrase cli_loudness_phrase(const wfx_loudness_result *result)
{
    wfx_phrase phrase =
        isfinite(result->lufs) ? cli_say("%.1f LUFS", result->lufs) : cli_say("silent");
    if (result->true_peak_db > -WFX_LIMIT_DB)
        wfx_phrase_add(&phrase, ", true peak %.1f dB", result->true_peak_db);
    wfx_phrase_add(&phrase, ", after a gain of %+.1f dB and ", result->gain_db);
    if (result->limiting_db > 0)
        wfx_phrase_add(&phrase, "up to %.1f dB of limiting", fmax(result->limiting_db, 0.1));
    else
        wfx_phrase_add(&phrase, "no limiting");
    return phrase;
}

void cli_loudness_describe(const wfx_loudness_result *result, json_t *object)
{
    json_object_update_new(
        object, json_pack("{so sf sf sf}",                                                        //
                          "lufs", isfinite(result->lufs) ? json_real(result->lufs) : json_null(), //
                          "true_peak_db", fmax(result->true_peak_db, -WFX_LIMIT_DB),              //
                          "gain_db", result->gain_db,                                             //
                          "limiting_db", result->limiting_db));
}
