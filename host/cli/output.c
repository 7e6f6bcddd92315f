#include "host/cli/output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/analysis/decibels.h"
#include "host/base/same_file.h"
#include "host/cli/plugin_guard.h"
#include "host/cli/print.h"
#include "host/graph/reads.h"
#include "host/io/sink.h"

static bool is_file(void *context, const char *path)
{
    return path && wfx_path_leads_to(path, context);
}

bool cli_would_replace(const char *output, const char *input)
{
    struct stat read;
    return (cli_is_dash(input) ? fstat(STDIN_FILENO, &read) : stat(input, &read)) == 0 &&
           wfx_path_leads_to(output, &read);
}

static bool would_replace_bus(const cli_line *line, const char *output)
{
    const wfx_value *buses = &line->values[OPTION_IN];
    for (size_t i = 0; i < buses->count; i++) {
        const char *equals = strchr(buses->texts[i], '=');
        if (equals && cli_would_replace(output, equals + 1))
            return true;
    }
    return false;
}

static wfx_status check_stdout(const cli_line *line, wfx_error *err)
{
    if (cli_given(line, OPTION_JSON))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "--json and the output '-' both need standard output; name a file");
    if (isatty(fileno(cli_results())))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "the output '-' would write sound to the terminal; pipe or redirect it");
    return WFX_OK;
}

wfx_status cli_output_check(const cli_line *line, const char *path, const wfx_graph_spec *spec,
                            wfx_error *err)
{
    if (cli_is_dash(path))
        return check_stdout(line, err);
    struct stat existing;
    if (stat(path, &existing) != 0 || !S_ISREG(existing.st_mode))
        return WFX_OK;
    if (wfx_spec_find_file(spec, is_file, &existing) || is_file(&existing, spec->preset_path) ||
        is_file(&existing, cli_text(line, OPTION_PLAY)) || would_replace_bus(line, path))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "%s: the output would replace a file that the chain reads; choose another "
                        "name",
                        path);
    return WFX_OK;
}

wfx_status cli_file_option_check(const cli_line *line, cli_option_id id, size_t inputs,
                                 wfx_error *err)
{
    const char *path = cli_text(line, id), *option = cli_options[id].param.name;
    if (!path)
        return WFX_OK;
    if (wfx_sink_is_stream(path))
        return wfx_fail(err, WFX_ERR_ARGUMENT, "%s: %s cannot go to a stream; name a file", path,
                        option);
    for (size_t i = 0; i < inputs; i++)
        if (cli_would_replace(path, line->operands[i]))
            return wfx_fail(err, WFX_ERR_ARGUMENT,
                            "%s: %s would replace an input; choose another name", path, option);

    wfx_sink *trial;
    const wfx_status status = wfx_sink_open(path, path, &trial, err);
    wfx_sink_close(trial);
    return status;
}

/* Requiring the extension keeps the page from replacing the difference, or a sound file named by
 * mistake. */
wfx_status cli_report_check(const cli_line *line, size_t inputs, wfx_error *err)
{
    const char *path = cli_text(line, OPTION_REPORT);
    const wfx_status status = cli_file_option_check(line, OPTION_REPORT, inputs, err);
    if (status != WFX_OK || !path)
        return status;
    const char *extension = strrchr(path, '.');
    if (extension && (!strcasecmp(extension, ".html") || !strcasecmp(extension, ".htm")))
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_ARGUMENT, "%s: --report writes a web page; end its name in .html",
                    path);
}

static bool is_in_the_way(const cli_line *line, const char *path)
{
    struct stat existing;
    return !cli_given(line, OPTION_REPLACE) && !cli_is_dash(path) && stat(path, &existing) == 0 &&
           S_ISREG(existing.st_mode);
}

wfx_status cli_refuse_existing(const cli_line *line, const char *path, wfx_error *err)
{
    if (!is_in_the_way(line, path))
        return WFX_OK;
    return wfx_fail(err, WFX_ERR_ARGUMENT,
                    "%s: exists already; choose another name, or add --replace", path);
}

wfx_status cli_confirm_replace(const cli_line *line, const char *path, wfx_error *err)
{
    if (!is_in_the_way(line, path) || !isatty(STDIN_FILENO))
        return WFX_OK;
    fputs("warpfx: ", stderr);
    cli_put_escaped(stderr, path);
    fputs(" exists; replace it? [y/N] ", stderr);
    char answer[64];
    if (fgets(answer, sizeof answer, stdin) && (answer[0] == 'y' || answer[0] == 'Y'))
        return WFX_OK;
    return cli_refuse_existing(line, path, err);
}

/* As ffmpeg takes it, or in kilobits as LAME does. */
static wfx_status parse_bitrate(const char *text, uint32_t *out, wfx_error *err)
{
    static const char *const kilo[] = {"k", "kb/s", "kbps", "kbit/s", NULL};
    char *unit;
    double bits = strtod(text, &unit);
    const bool known = !*unit || wfx_word_find(kilo, unit) != WFX_NO_WORD;
    bits *= *unit || bits < 1000 ? 1000 : 1;
    if (!known || !(bits >= 1000 && bits <= 1e9))
        return wfx_fail(err, WFX_ERR_ARGUMENT,
                        "--bitrate takes a rate such as 192k, not " WFX_QUOTED, text);
    *out = (uint32_t)bits;
    return WFX_OK;
}

wfx_status cli_output_choices(const cli_line *line, wfx_output_choices *out, wfx_error *err)
{
    *out = (wfx_output_choices){.format = cli_given(line, OPTION_FORMAT)
                                              ? (wfx_sample_format)line->values[OPTION_FORMAT].word
                                              : WFX_FORMAT_OF_INPUT,
                                .dither = line->values[OPTION_DITHER].word == DITHER_TPDF,
                                .clip = line->values[OPTION_OVERS].word == OVERS_CLIP};
    const wfx_status status = cli_tag_settings(line, &out->tags, err);
    return status == WFX_OK && cli_given(line, OPTION_BITRATE)
               ? parse_bitrate(cli_text(line, OPTION_BITRATE), &out->bitrate, err)
               : status;
}

double cli_peak_dbfs(const wfx_writer_totals *totals)
{
    return fmax(20 * log10(totals->peak), -WFX_LIMIT_DB);
}

double cli_gain_db(const wfx_writer_totals *totals)
{
    return 20 * log10(totals->gain);
}

wfx_phrase cli_gain_words(double cut_db)
{
    /* Rounded up past the peak, since integers stop just short of full scale. */
    return cli_say("gain level=-%.1fdB", fmax(ceil(10 * (cut_db + 0.01)) / 10, 0.1));
}

wfx_phrase cli_overs_phrase(const wfx_writer_totals *totals)
{
    return cli_say("%s %s, peak %+.2f dBFS; end the chain with '%s'%s",
                   cli_count(totals->clipped, "sample").text,
                   totals->floating ? "over full scale, kept but likely to clip when played"
                                    : "clipped",
                   cli_peak_dbfs(totals), cli_gain_words(cli_peak_dbfs(totals)).text,
                   totals->floating ? "" : ", or write WAV with '--format float'");
}

void cli_tell_overs(wfx_listener listener, const char *name, const wfx_writer_totals *totals)
{
    const double limiting_db = -20 * log10(totals->limiting);
    if (totals->clipped)
        wfx_tell(listener, WFX_WARNING, "%s: %s", name, cli_overs_phrase(totals).text);
    else if (totals->gain < 1)
        wfx_tell(listener, WFX_WARNING, "%s: turned down by %.2f dB, so that it does not clip",
                 name, fmax(-cli_gain_db(totals), 0.01));
    else if (totals->limiting < 1)
        wfx_tell(listener, WFX_WARNING,
                 "%s: limited by up to %.2f dB where it would clip; to avoid that, end the chain "
                 "with '%s'",
                 name, fmax(limiting_db, 0.01), cli_gain_words(limiting_db).text);
}
