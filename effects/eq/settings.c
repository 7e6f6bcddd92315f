/* Chooses the device, and reads the whole configuration once for each stage that it has. */
#include "effects/eq/settings.h"

#include <stdlib.h>

#include "effects/eq/settings_file.h"
#include "effects/eq/warnings.h"

/* A stage begins with every real channel selected, and its virtual ones end with it. */
static wfx_status read_stage_of(wfx_settings_pass *self, unsigned stage, wfx_error *err)
{
    wfx_apo_config *config = &self->config;
    self->stage = stage;
    self->text_bytes = 0;
    config->cascade = NULL;
    config->names.virtual_count = 0;
    for (size_t i = 0; i < wfx_apo_max_channels(config); i++)
        config->selected[i] = i < config->names.real_count;
    wfx_apo_file *file = config->survey.first;
    wfx_status status = wfx_settings_read_file(self, NULL, file->path, file, err);
    if (status != WFX_OK)
        return status;
    status = wfx_members_keep(config->members, config->names.real_count, err);
    return status == WFX_OK ? status : wfx_fail(err, status, "%s: %s", file->path, err->message);
}

static wfx_status choose_device(wfx_settings_pass *self, const char *path, wfx_error *err)
{
    const wfx_host *host = self->request->host;
    const char *words = self->request->device;
    self->device = "";
    if (words && !*words)
        return WFX_OK;
    const wfx_status status =
        wfx_devices_choose(&self->config.survey.devices, words, &self->device, err);
    if (status != WFX_OK)
        return wfx_fail(err, status, "%s: %s", path, err->message);
    if (*self->device)
        host->tell(host, WFX_NOTE, "%s: follows the lines for the device '%s'", path, self->device);
    return WFX_OK;
}

static wfx_status read_stages(wfx_settings_pass *self, const char *path, wfx_error *err)
{
    const wfx_settings_request *request = self->request;
    wfx_status status = wfx_survey_take(&self->config.survey, path, err);
    if (status == WFX_OK)
        status = choose_device(self, path, err);
    if (status == WFX_OK && !request->captures && self->config.survey.has_pre_mix)
        status = read_stage_of(self, WFX_STAGE_PRE_MIX, err);
    if (status == WFX_OK)
        status =
            read_stage_of(self, request->captures ? WFX_STAGE_CAPTURE : WFX_STAGE_POST_MIX, err);
    if (status != WFX_OK)
        return status;

    if (self->skips_stage)
        request->host->tell(request->host, WFX_NOTE,
                            "%s: has lines that are not for %s, which are left out; choose the "
                            "stage with apo stage=",
                            path, request->captures ? "capture" : "playback");
    wfx_warn_of_high_bands(request->host, path, request->stream.rate_hz, self->left_out_hz,
                           self->reaching_hz);
    return WFX_OK;
}

wfx_status wfx_settings_read(const wfx_settings_request *request, const char *path,
                             wfx_members *members, bool *routes, wfx_error *err)
{
    wfx_settings_pass self = {
        request, .config = {members, request->stream.rate_hz, .survey = {.host = request->host},
                            .names = {request->layout, .real_count = request->stream.channels}}};
    self.config.selected = malloc(wfx_apo_max_channels(&self.config));
    const wfx_status status =
        self.config.selected ? read_stages(&self, path, err) : wfx_out_of_memory(err);
    *routes = *routes || self.config.routes;
    wfx_survey_release(&self.config.survey);
    free(self.config.selected);
    return status;
}
