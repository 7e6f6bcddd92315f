#include "tests/plugins/direct.h"

#include <stdlib.h>
#include <string.h>

#include "host/base/memory.h"
#include "host/plugins/plugins.h"

static void run_in_turn(const wfx_host *host, size_t count, wfx_task *task, void *context)
{
    (void)host;
    for (size_t i = 0; i < count; i++)
        task(context, i, 0);
}

static void stay_quiet(const wfx_host *host, wfx_severity severity, const char *format, ...)
{
    (void)host, (void)severity, (void)format;
}

static const wfx_host host = {1, wfx_memory_allocate, wfx_memory_release, run_in_turn,
                              .tell = stay_quiet};

wfx_status test_direct_parse(test_direct *self, const char *line, wfx_error *err)
{
    const char *words[32];
    char *text = strdup(line), *rest = text;
    wfx_spec_source source = {(const wfx_descriptor *[]){NULL}, .words = words,
                              .loaders = wfx_plugin_loaders};
    while (rest)
        words[source.word_count++] = strsep(&rest, " ");
    *self = (test_direct){0};
    const wfx_status status = wfx_spec_create(&source, &self->spec, err);
    self->descriptor = self->spec ? self->spec->first->effect : NULL;
    free(text);
    return status;
}

wfx_status test_direct_open(test_direct *self, const char *line, uint32_t channels,
                            uint32_t sidechain_channels, wfx_error *err)
{
    const wfx_status status = test_direct_parse(self, line, err);
    if (status != WFX_OK)
        return status;
    self->opening = (wfx_opening){self->descriptor,
                                  &host,
                                  self->spec->first->values,
                                  {TEST_DIRECT_RATE_HZ, channels},
                                  .callback_frames = 64,
                                  .may_glide = true,
                                  .sidechain_channels = sidechain_channels};
    self->shape.outputs = channels;
    return self->descriptor->open(&self->opening, &self->effect, &self->shape, err);
}

void test_direct_start(test_direct *self, wfx_domain domain, wfx_gpu *gpu, uint32_t max_frames)
{
    wfx_error err;
    if (self->descriptor->prepare)
        expect_ok(self->descriptor->prepare(self->effect, &host, domain, gpu, &err), &err);
    const wfx_setup setup = {&host, gpu, {.block_frames = 1}, TEST_DIRECT_RATE_HZ, max_frames};
    self->path = wfx_path_in(self->descriptor, domain);
    expect_ok(self->path->start(self->effect, &setup, &self->state, &err), &err);
}

wfx_status test_direct_glide(test_direct *self, const char *assignment, uint32_t frames,
                             wfx_glide_check *check, wfx_error *err)
{
    wfx_edit edit;
    expect_ok(wfx_spec_parse_edit(self->spec, assignment, &edit, err), err);
    const wfx_value value = edit.value;
    wfx_edit_swap(&edit);
    *check = (wfx_glide_check){true, self->shape.tail_frames, self->shape.decay_frames, UINT32_MAX};
    const wfx_status status =
        self->descriptor->check_glide(self->effect, &self->opening, check, err);
    if (status == WFX_OK && check->possible && self->state)
        self->path->glide(self->state, edit.key - WFX_KEY_COUNT, &value, frames);
    return status;
}

void test_direct_close(test_direct *self)
{
    if (self->state)
        self->path->stop(self->state);
    if (self->effect)
        self->descriptor->close(self->effect);
    wfx_spec_destroy(self->spec);
}
