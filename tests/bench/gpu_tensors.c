/* The row of the Python package, which gpu_tensors.py measures. */
#include "tests/bench/gpu_bench.h"

/* Only CUDA has such tensors. */
void bench_tensors(const bench_setting *setting)
{
    enum { CLIP_TO_IR = 4 };
    if (setting->gpu != WFX_BACKEND_CUDA)
        return;
    /* Both programs hold several copies of the sound. */
    const bench_size size = bench_fit(setting->tensors, false, setting->gpu_bytes / 32);
    const size_t taps = bench_frames(size.ir_s);
    const size_t numbers[] = {size.channels, CLIP_TO_IR * taps, taps, setting->runs};
    wfx_phrase words[4] = {0};
    for (size_t i = 0; i < 4; i++)
        wfx_phrase_add(&words[i], "%zu", numbers[i]);
    json_t *report =
        bench_ask((const char *[]){"python3", TENSORS_SCRIPT, PYTHON_PACKAGE, words[0].text,
                                   words[1].text, words[2].text, words[3].text, NULL},
                  NULL);

    bench_row row = {.residual_db = NAN, .verdict = "peer absent"};
    wfx_phrase_add(&row.job, "Python, %u clips of %g s with %g s IRs, all on the GPU",
                   size.channels, CLIP_TO_IR * size.ir_s, size.ir_s);
    wfx_phrase_add(&row.target, "as fast as torchaudio");
    const char *absent = json_string_value(json_object_get(report, "absent"));
    double our_s = 0;
    json_t *peer = NULL;
    if (!absent && json_unpack(report, "{sF sF so}", "residual_db", &row.residual_db, "warpfx",
                               &our_s, "torchaudio", &peer) != 0)
        bench_fail("the Python package did not run");
    if (!absent && !(row.residual_db <= CONVOLUTION_DB))
        bench_fail("the Python package is %.1f dB from float64", row.residual_db);

    if (absent)
        wfx_phrase_add(&row.measured, "not run: %s", absent);
    else
        wfx_phrase_add(&row.measured, "%.4f s", our_s);
    if (json_is_number(peer)) {
        const double seconds = json_number_value(peer);
        wfx_phrase_add(&row.peer, "torchaudio: %.4f s, %.2f times ours", seconds, seconds / our_s);
        row.verdict = bench_verdict(seconds >= our_s);
    } else if (peer) {
        wfx_phrase_add(&row.peer, "torchaudio: %s", json_string_value(peer));
    }
    json_decref(report);
    bench_report(&row);
}
