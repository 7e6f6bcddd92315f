#include "effects/apo/survey.h"

#include <stdlib.h>
#include <string.h>

#include "effects/apo/windows_path.h"
#include "effects/eq/scanner.h"

static bool is_same(const wfx_apo_file *file, const char *path, const struct stat *identity)
{
    if (!file->exists || !identity)
        return !strcmp(file->path, path);
    return file->identity.st_dev == identity->st_dev && file->identity.st_ino == identity->st_ino;
}

wfx_status wfx_survey_file(wfx_survey *survey, const char *path, wfx_apo_file **out, wfx_error *err)
{
    struct stat identity = {0};
    const bool exists = stat(path, &identity) == 0;
    if (exists && survey->first && !S_ISREG(identity.st_mode))
        return wfx_fail(err, WFX_ERR_FILE, "%s: is not a plain file; check the path", path);
    wfx_apo_file **link = &survey->first;
    while (*link && !is_same(*link, path, exists ? &identity : NULL))
        link = &(*link)->next;
    *out = *link;
    if (*link)
        return WFX_OK;

    if (survey->count == WFX_MAX_CONFIG_FILES)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "a configuration may name at most %d files; remove those that are unused",
                        WFX_MAX_CONFIG_FILES);
    wfx_apo_file *file = *out = *link = malloc(sizeof *file + strlen(path) + 1);
    if (!file)
        return wfx_out_of_memory(err);
    *file = (wfx_apo_file){.exists = exists, .identity = identity};
    memcpy(file->path, path, strlen(path) + 1);
    survey->count++;
    return WFX_OK;
}

wfx_status wfx_survey_read(wfx_survey *survey, wfx_apo_file *file, wfx_error *err)
{
    if (file->text)
        return WFX_OK;
    char *text;
    const wfx_status status = survey->host->read_text(file->path, &text, err);
    if (status != WFX_OK)
        return status;
    /* The host's buffer has room for the longest text. */
    file->text = strdup(text);
    survey->text_bytes += strlen(text);
    survey->host->release(text);
    return file->text ? WFX_OK : wfx_out_of_memory(err);
}

/* A missing file is an error only if its line turns out to apply. */
static wfx_status add_named(wfx_survey *self, const wfx_apo_file *parent, const char *written,
                            bool is_text, wfx_error *err)
{
    char *path;
    wfx_apo_file *file;
    wfx_status status = wfx_windows_path_find(written, parent->path, self->first->path, &path,
                                              &(wfx_path_origin){0}, err);
    if (status != WFX_OK)
        return status == WFX_ERR_MEMORY ? status : WFX_OK;
    status = wfx_survey_file(self, path, &file, err);
    if (status == WFX_OK)
        file->is_text = file->is_text || is_text;
    free(path);
    return status == WFX_ERR_FILE ? WFX_OK : status;
}

static wfx_status survey_line(wfx_survey *self, const wfx_apo_file *file, char *text,
                              wfx_error *err)
{
    wfx_scanner line = {.at = text};
    const bool includes = wfx_scan_command(&line, "Include");
    if (includes || wfx_scan_command(&line, "Convolution"))
        return add_named(self, file, line.at, includes, err);
    text[strcspn(text, "#")] = '\0';
    if (wfx_scan_command(&line, "Device"))
        return wfx_devices_add(&self->devices, line.at, err);
    if (wfx_scan_command(&line, "Stage") && strcasestr(line.at, "pre-mix"))
        self->has_pre_mix = true;
    return WFX_OK;
}

static wfx_status survey_file(wfx_survey *self, wfx_apo_file *file, wfx_error *err)
{
    file->is_surveyed = true;
    wfx_status status = wfx_survey_read(self, file, err);
    if (status != WFX_OK)
        return file == self->first || status == WFX_ERR_MEMORY ? status : WFX_OK;
    if (self->text_bytes > WFX_MAX_CONFIG_BYTES)
        return wfx_fail(err, WFX_ERR_CONTENT,
                        "%s: with what it includes, is more than %d MiB of text; include less",
                        self->first->path, WFX_MAX_CONFIG_BYTES >> 20);

    size_t number = 1;
    for (const char *at = file->text; *at; at = wfx_next_line(at), number++) {
        char *line = strndup(at, strcspn(at, "\r\n"));
        status = line ? survey_line(self, file, line, err) : wfx_out_of_memory(err);
        free(line);
        if (status != WFX_OK)
            return wfx_fail(err, status, "%s:%zu: %s", file->path, number, err->message);
    }
    return WFX_OK;
}

static wfx_apo_file *next_to_survey(const wfx_survey *self)
{
    wfx_apo_file *file = self->first;
    while (file && (!file->is_text || file->is_surveyed))
        file = file->next;
    return file;
}

wfx_status wfx_survey_take(wfx_survey *survey, const char *path, wfx_error *err)
{
    wfx_apo_file *file;
    wfx_status status = wfx_survey_file(survey, path, &file, err);
    for (; status == WFX_OK && file; file = next_to_survey(survey))
        status = survey_file(survey, file, err);
    return status;
}

void wfx_survey_release(wfx_survey *survey)
{
    for (wfx_apo_file *file = survey->first, *next; file; file = next) {
        next = file->next;
        free(file->text);
        free(file);
    }
    wfx_devices_release(&survey->devices);
}

bool wfx_apo_visit_files(const wfx_host *host, const wfx_value *paths, wfx_path_visitor *visit,
                         void *context)
{
    bool found = false;
    for (size_t i = 0; i < paths->count && !found; i++) {
        /* To read a pipe here would leave nothing for the effect. */
        struct stat identity;
        if (stat(paths->texts[i], &identity) != 0 || !S_ISREG(identity.st_mode))
            continue;
        /* If this fails, so will opening the effect, which says why. */
        wfx_survey survey = {.host = host};
        wfx_survey_take(&survey, paths->texts[i], &(wfx_error){""});
        for (const wfx_apo_file *file = survey.first; file && !found; file = file->next)
            found = file != survey.first && file->exists && visit(context, file->path);
        wfx_survey_release(&survey);
    }
    return found;
}
