/* States only what was measured. Whether it is audible is for the blind test to show. */
#include <math.h>
#include <string.h>

#include "host/analysis/decibels.h"
#include "host/cli/compare/findings.h"
#include "host/cli/phrases.h"

enum {
    CLOSE_DB = -60,     /* below this, sounds "agree" */
    ROUNDING_DB = -100, /* what a change of back end may cost */
    EXPLAINED_DB = 10,  /* if matching gains this much, it explains the difference */
    STANDS_OUT_DB = 20, /* a moment this much worse than the whole is named */
};

/* Two runs of one program can differ by this much, however steady each is. */
static const double least_speed_ratio = 1.05;

typedef struct side_names {
    const char *a, *b;
} side_names;

/* "64 frames (1.33 ms)", of either sign. */
static wfx_phrase span(double frames, double rate_hz)
{
    const double seconds = fabs(frames) / rate_hz;
    wfx_phrase phrase = cli_count((uint64_t)fabs(frames), "frame");
    if (seconds < 1)
        wfx_phrase_add(&phrase, " (%.3g ms)", 1000 * seconds);
    else
        wfx_phrase_add(&phrase, " (%.2f s)", seconds);
    return phrase;
}

/* If the sides are two back ends, they are named after them. */
static side_names name_sides(const json_t *findings)
{
    const char *names[2];
    for (size_t i = 0; i < 2; i++) {
        const json_t *side = cli_findings_side(findings, i);
        if (!json_equal(json_object_get(side, "name"), json_object_get(side, "backend")))
            return (side_names){"A", "B"};
        names[i] = cli_get_string(side, "name");
    }
    return (side_names){names[0], names[1]};
}

static double extra_frames_of_b(const json_t *findings)
{
    return cli_get_number(cli_findings_side(findings, 1), "frames") -
           cli_get_number(cli_findings_side(findings, 0), "frames");
}

static bool is_silent(const json_t *findings, size_t index)
{
    return cli_get_number(cli_findings_side(findings, index), "true_peak_dbtp") <= -WFX_LIMIT_DB;
}

static const char *lack_of(const json_t *findings, size_t index)
{
    return cli_get_number(cli_findings_side(findings, index), "frames") > 0 ? "silent" : "empty";
}

static void add_silence(wfx_phrase *text, const json_t *findings, side_names who)
{
    const size_t silent = is_silent(findings, 1);
    if (is_silent(findings, 0) && is_silent(findings, 1))
        wfx_phrase_add(text, "%s and %s are both %s", who.a, who.b,
                       cli_get_number(findings, "frames") > 0 ? "silent" : "empty");
    else
        wfx_phrase_add(text, "%s is %s, and %s is not", silent ? who.b : who.a,
                       lack_of(findings, silent), silent ? who.a : who.b);
}

static void add_identity(wfx_phrase *text, const json_t *findings, side_names who)
{
    const double extra = extra_frames_of_b(findings);
    wfx_phrase_add(text, "%s and %s are identical, ", who.a, who.b);
    if (extra != 0)
        wfx_phrase_add(text, "but for %s of silence at the end of %s",
                       span(extra, cli_get_number(findings, "rate")).text,
                       extra > 0 ? who.b : who.a);
    else
        wfx_phrase_add(text, "sample for sample");
    for (size_t i = 0; i < 2; i++)
        if (cli_get_number(cli_findings_side(findings, i), "channels") <
            cli_get_number(findings, "channels"))
            wfx_phrase_add(text, ", though %s is mono", i ? who.b : who.a);
}

static wfx_phrase level_change(double gain_db)
{
    return cli_say(fabs(gain_db) < 0.01 ? "%.2g dB %s" : "%.2f dB %s", fabs(gain_db),
                   gain_db > 0 ? "louder" : "quieter");
}

/* Whether one sound is cut from the middle of the other. A shift under a second is a latency. */
static bool is_clip(const json_t *findings)
{
    const double delay = cli_get_number(findings, "delay_frames");
    return fabs(delay) >= cli_get_number(findings, "rate") &&
           extra_frames_of_b(findings) / delay > 1;
}

/* " from 0:03.000 to 0:07.000", for the side that a clip is cut from. */
static wfx_phrase part_of(const json_t *findings, size_t index)
{
    const double delay = cli_get_number(findings, "delay_frames"),
                 rate_hz = cli_get_number(findings, "rate");
    const double frames = cli_get_number(cli_findings_side(findings, !index), "frames");
    wfx_phrase phrase = {0};
    if (is_clip(findings) && (delay > 0) == index)
        wfx_phrase_add(&phrase, " from %s to %s", cli_moment(fabs(delay) / rate_hz).text,
                       cli_moment((fabs(delay) + frames) / rate_hz).text);
    return phrase;
}

/* "6.02 dB louder, 64 frames (1.33 ms) later and inverted". */
static wfx_phrase list_changes(const json_t *findings)
{
    const double gain_db = cli_get_number(findings, "gain_db"),
                 rate_hz = cli_get_number(findings, "rate");
    const double delay = cli_get_number(findings, "delay_frames"),
                 extra = extra_frames_of_b(findings);
    wfx_phrase changes[4] = {0}, list = {0};
    size_t count = 0;
    /* A change of level counts if it alone would leave more than matching does. */
    if (wfx_magnitude_db(pow(10, gain_db / 20) - 1) >
        fmax(cli_get_number(findings, "matched_residual_db"), 2 * ROUNDING_DB))
        changes[count++] = level_change(gain_db);
    if (delay != 0 && !is_clip(findings))
        wfx_phrase_add(&changes[count++], "%s %s", span(delay, rate_hz).text,
                       delay > 0 ? "later" : "earlier");
    if (cli_get_bool(findings, "inverted"))
        wfx_phrase_add(&changes[count++], "inverted");
    if (extra != 0 && extra != delay && !is_clip(findings))
        wfx_phrase_add(&changes[count++], "%s %s", span(extra, rate_hz).text,
                       extra > 0 ? "longer" : "shorter");
    for (size_t i = 0; i < count; i++)
        wfx_phrase_add(&list, "%s%s", i == 0 ? "" : (i + 1 < count ? ", " : " and "),
                       changes[i].text);
    return list;
}

static void add_matching(wfx_phrase *text, const json_t *findings, side_names who)
{
    const double matched_db = cli_get_number(findings, "matched_residual_db");
    const bool overlap_is_whole =
        cli_get_number(findings, "delay_frames") == 0 && extra_frames_of_b(findings) == 0;
    const wfx_phrase changes = list_changes(findings);
    wfx_phrase_add(text, "%s%s %s %s%s", who.b, part_of(findings, 1).text,
                   matched_db <= CLOSE_DB ? "is" : "resembles", who.a, part_of(findings, 0).text);
    wfx_phrase_add(text, "%s%s: once matched, they ", *changes.text ? ", " : "", changes.text);
    if (matched_db <= -WFX_LIMIT_DB)
        wfx_phrase_add(text, "cancel exactly");
    else
        wfx_phrase_add(text, "%s %.1f dB", matched_db <= CLOSE_DB ? "agree to" : "still differ by",
                       matched_db);
    if (!overlap_is_whole && !is_clip(findings))
        wfx_phrase_add(text, " where they overlap");
}

static void add_residual(wfx_phrase *text, const json_t *findings, side_names who)
{
    const double residual_db = cli_get_number(findings, "residual_db");
    const double worst_db = cli_get_number(findings, "worst_residual_db");
    const bool close = residual_db <= CLOSE_DB;
    wfx_phrase_add(text, "%s and %s %s %.1f dB", who.a, who.b, close ? "agree to" : "differ by",
                   residual_db);
    if (worst_db > ROUNDING_DB && worst_db > residual_db + STANDS_OUT_DB)
        wfx_phrase_add(text, " overall, %s by %.1f dB at %s in channel %.0f",
                       close ? "but differ" : "and", worst_db,
                       cli_moment(cli_get_number(findings, "worst_seconds")).text,
                       cli_get_number(findings, "worst_channel"));
}

static void add_mismatch(wfx_phrase *text, const json_t *findings, side_names who)
{
    const double gain_db = cli_get_number(findings, "gain_db");
    wfx_phrase_add(text,
                   "%s and %s are different sounds, and no delay or gain was found that "
                   "cancels them",
                   who.a, who.b);
    if (fabs(gain_db) >= 0.1)
        wfx_phrase_add(text, "; %s is %s", who.b, level_change(gain_db).text);
}

static void add_speed(wfx_phrase *text, const json_t *findings, side_names who)
{
    const size_t faster = cli_get_number(cli_findings_side(findings, 1), "seconds") <
                          cli_get_number(cli_findings_side(findings, 0), "seconds");
    const json_t *fast = cli_findings_side(findings, faster);
    const json_t *slow = cli_findings_side(findings, !faster);
    if (!json_object_get(fast, "seconds"))
        return;
    const double ratio = cli_get_number(slow, "seconds") / cli_get_number(fast, "seconds");
    if (ratio < least_speed_ratio ||
        cli_get_number(fast, "seconds_max") >= cli_get_number(slow, "seconds_min"))
        wfx_phrase_add(text, "; neither is faster by more than the timings vary");
    else
        wfx_phrase_add(text, "; %s is %.*f times as fast", faster ? who.b : who.a, ratio < 10,
                       ratio);
}

wfx_phrase cli_verdict(const json_t *findings)
{
    const side_names who = name_sides(findings);
    const double residual_db = cli_get_number(findings, "residual_db");
    const bool matching_explains =
        cli_get_number(findings, "delay_frames") != 0 || cli_get_bool(findings, "inverted") ||
        (residual_db > ROUNDING_DB && *list_changes(findings).text &&
         cli_get_number(findings, "matched_residual_db") < residual_db - EXPLAINED_DB);

    wfx_phrase text = {0};
    if (is_silent(findings, 0) || is_silent(findings, 1))
        add_silence(&text, findings, who);
    else if (cli_get_bool(findings, "identical"))
        add_identity(&text, findings, who);
    else if (!cli_get_bool(findings, "related"))
        add_mismatch(&text, findings, who);
    else if (matching_explains)
        add_matching(&text, findings, who);
    else
        add_residual(&text, findings, who);
    add_speed(&text, findings, who);
    wfx_phrase_add(&text, ".");
    return text;
}
