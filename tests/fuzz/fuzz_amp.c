/* A .nam file. What is accepted can be played, and a refusal names the file. */
#include <stdlib.h>
#include <string.h>

#include "effects/amp/amp.h"
#include "effects/amp/nam.h"
#include "effects/amp/nam_json.h"
#include "tests/fuzz/fuzz.h"

/* Enough for any path to leave its first block. */
enum { FRAMES = 70, MAX_ADDED_WEIGHTS = 3000 };

static void *allocate(size_t bytes)
{
    void *memory;
    return posix_memalign(&memory, 64, bytes) == 0 ? memset(memory, 0, bytes) : NULL;
}

static void in_turn(const wfx_host *host, size_t count, wfx_task *task, void *context)
{
    (void)host;
    for (size_t i = 0; i < count; i++)
        task(context, i, 0);
}

static void play(const wfx_amp_model *model, const wfx_path *path)
{
    static const wfx_host host = {1, allocate, free, .parallel = in_turn};
    const wfx_amp amp = {model, 1, 1, .gains = {{.end = 1}, {.end = 1}, 1}};
    wfx_setup setup = {&host, .stage.block_frames = 1, .rate_hz = model->rate_hz,
                       .max_frames = FRAMES};
    path->plan(&amp, &(wfx_request){0}, &setup.stage);
    /* Silence is the same in either domain. */
    double *in = allocate(FRAMES * sizeof *in), *out = allocate(FRAMES * sizeof *out);
    void *state = NULL;
    wfx_error err;
    fuzz_require(path->start(&amp, &setup, &state, &err) == WFX_OK);
    fuzz_require(path->process(state, (wfx_bus){.f64 = in, .channels = 1, .stride = FRAMES},
                               (wfx_bus){.f64 = out, .channels = 1, .stride = FRAMES}, FRAMES,
                               &err) == WFX_OK);
    path->stop(state);
    free(in);
    free(out);
}

/* A mutated shape hardly ever has the right number of weights, so it is given them. */
static wfx_nam *with_enough_weights(const char *path, const char *refusal)
{
    static const char clue[] = "'config' needs ";
    const char *at = strstr(refusal, clue);
    const size_t count = at ? strtoul(at + strlen(clue), NULL, 10) : 0;
    json_t *file;
    wfx_error err;
    if (count == 0 || count > MAX_ADDED_WEIGHTS || wfx_nam_json_read(path, &file, &err) != WFX_OK)
        return NULL;
    json_t *weights = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(weights, json_real(0.1));
    json_object_set_new(file, "weights", weights);
    wfx_nam *nam;
    wfx_nam_of_json(file, 1, &nam, &err);
    json_decref(file);
    return nam;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file(data, size);
    wfx_nam *nam;
    wfx_error err = {""};
    if (wfx_nam_read(path, (double)(size % 3) / 2, &nam, &err) != WFX_OK) {
        fuzz_require(!nam && strstr(err.message, path) == err.message);
        nam = with_enough_weights(path, err.message);
    }
    if (!nam)
        return 0;
    fuzz_require(nam->model.multiply_adds <= nam->model.weight_count);
    fuzz_require(nam->model.wavenet.history_frames < WFX_AMP_MAX_FRAMES);
    /* An LSTM's whole warm-up would take nearly all of the fuzzer's time. */
    nam->model.lstm.warm_up_frames = 2;
    play(&nam->model, &wfx_amp_reference);
    play(&nam->model, &wfx_amp_cpu);
    wfx_nam_destroy(nam);
    return 0;
}
