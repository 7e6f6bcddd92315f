#include "effects/apo/config.h"

#include <stdlib.h>

#include "effects/apo/windows_path.h"

/* This warns only once: a configuration for 7.1 names six such channels, again and again. */
static void warn_of_lacking(wfx_apo_config *self, wfx_apo_line line)
{
    const wfx_host *host = self->survey.host;
    if (!*self->names.lacking || self->told_of_lacking)
        return;
    self->told_of_lacking = true;
    host->tell(host, WFX_WARNING,
               "%s:%zu: the sound has no channel %s among its %u; what is meant for channels that "
               "it lacks is not heard, unless apo outputs= adds them",
               line.path, line.number, self->names.lacking, self->names.real_count);
}

wfx_status wfx_apo_select(wfx_apo_config *config, wfx_apo_line line, wfx_error *err)
{
    config->cascade = NULL;
    const wfx_status status =
        wfx_channel_line_scan(line.rest, &config->names, config->selected, err);
    if (status == WFX_OK)
        warn_of_lacking(config, line);
    return status;
}

static void warn_of_constant(wfx_apo_config *self, wfx_apo_line line, wfx_copy_term term)
{
    const wfx_host *host = self->survey.host;
    if (term.input != WFX_COPY_CONSTANT || term.gain == 0 || self->told_of_constant)
        return;
    self->told_of_constant = true;
    host->tell(host, WFX_WARNING,
               "%s:%zu: the constant %g is a DC offset, which can harm a speaker; a factor is "
               "written as in %g*L",
               line.path, line.number, term.gain, term.gain);
}

wfx_status wfx_apo_copy(wfx_apo_config *config, wfx_apo_line line, wfx_error *err)
{
    wfx_channel_names *names = &config->names;
    wfx_copy_term *terms = malloc(WFX_MAX_COPY_TERMS * sizeof *terms);
    if (!terms)
        return wfx_out_of_memory(err);
    size_t count;
    wfx_status status = wfx_copy_line_scan(line.rest, names, terms, &count, err);
    if (status == WFX_OK && count) {
        warn_of_lacking(config, line);
        for (size_t i = 0; i < count; i++)
            warn_of_constant(config, line, terms[i]);
        config->cascade = NULL;
        config->routes = true;
        status = wfx_members_copy(config->members, terms, count,
                                  names->real_count + names->virtual_count, err);
    }
    free(terms);
    return status;
}

wfx_status wfx_apo_delay(wfx_apo_config *config, wfx_apo_line line, wfx_error *err)
{
    wfx_scanner start = *line.rest;
    double length;
    const bool has_length = wfx_scan_number(line.rest, &length) && length >= 0;
    const bool in_ms = has_length && wfx_scan_word(line.rest, "ms");
    if (!has_length || !(in_ms || wfx_scan_word(line.rest, "samples")) || !wfx_scan_end(line.rest))
        return wfx_scan_refuse(&start, "a delay such as 2.5 ms or 120 samples", err);
    return wfx_members_delay(config->members, config->selected,
                             in_ms ? config->rate_hz * length / 1000 : length, err);
}

wfx_status wfx_apo_find_named_file(wfx_apo_config *config, wfx_apo_line line, char **path,
                                   wfx_apo_file **file, wfx_error *err)
{
    const wfx_host *host = config->survey.host;
    wfx_path_origin origin;
    const wfx_status status = wfx_windows_path_find(line.rest->at, line.path,
                                                    config->survey.first->path, path, &origin, err);
    if (status != WFX_OK)
        return status;
    if (origin != WFX_PATH_AS_WRITTEN && !wfx_scan_end(line.rest))
        host->tell(host, origin == WFX_PATH_GUESSED ? WFX_WARNING : WFX_NOTE,
                   "%s:%zu: %s is used in place of %s", line.path, line.number, *path,
                   line.rest->at);
    return wfx_survey_file(&config->survey, *path, file, err);
}

wfx_status wfx_apo_convolve(wfx_apo_config *config, wfx_apo_line line, wfx_error *err)
{
    char *path;
    wfx_apo_file *file;
    wfx_status status = wfx_apo_find_named_file(config, line, &path, &file, err);
    if (status == WFX_OK)
        status = wfx_members_convolve(config->members, config->selected, path, err);
    free(path);
    return status;
}
