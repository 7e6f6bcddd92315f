/* The effect ABI as plugins were built against it, on x86-64 and AArch64. Lines may be added here,
 * and only the size of a structure that grows may ever be changed, with the version. */
#include <warpfx/plugin.h>

#include "tests/support/signals.h"

#define AT(type, member, offset, bytes)               \
    assert_int_equal(offsetof(type, member), offset); \
    assert_int_equal(sizeof(__typeof__(((type *)NULL)->member)), bytes)
#define SIZE(type, bytes) assert_int_equal(sizeof(type), bytes)

static void what_carries_sound_never_changes(void **state)
{
    (void)state;
    SIZE(wfx_stream, 8);
    AT(wfx_stream, rate_hz, 0, 4);
    AT(wfx_stream, channels, 4, 4);
    SIZE(wfx_layout, 32);
    AT(wfx_layout, speakers, 0, 31);
    AT(wfx_layout, b_format, 31, 1);
    SIZE(wfx_stage, 48);
    AT(wfx_stage, block_frames, 0, 4);
    AT(wfx_stage, batch_frames, 4, 4);
    AT(wfx_stage, partitions, 8, 4);
    AT(wfx_stage, flops_per_frame, 16, 8);
    AT(wfx_stage, streamed_bytes_per_frame, 24, 8);
    AT(wfx_stage, fixed_bytes, 32, 8);
    AT(wfx_stage, bytes_per_frame, 40, 8);
    SIZE(wfx_bus, 32);
    AT(wfx_bus, domain, 0, 4);
    AT(wfx_bus, channels, 4, 4);
    AT(wfx_bus, offset, 8, 8);
    AT(wfx_bus, stride, 16, 8);
    AT(wfx_bus, f64, 24, 8);
    AT(wfx_bus, f32, 24, 8);
    AT(wfx_bus, gpu, 24, 8);
    SIZE(wfx_clip, 56);
    AT(wfx_clip, memory, 0, 8);
    AT(wfx_clip, bus, 8, 32);
    AT(wfx_clip, frames, 40, 8);
    AT(wfx_clip, rate_hz, 48, 4);
    SIZE(wfx_error, 2048);
    AT(wfx_error, message, 0, 2048);
}

static void what_describes_kernels_never_changes(void **state)
{
    (void)state;
    SIZE(wfx_gpu_arg, 16);
    AT(wfx_gpu_arg, type, 0, 4);
    AT(wfx_gpu_arg, buffer, 8, 8);
    SIZE(wfx_gpu_launch, 40);
    AT(wfx_gpu_launch, kernel, 0, 8);
    AT(wfx_gpu_launch, groups, 8, 8);
    AT(wfx_gpu_launch, threads, 16, 4);
    AT(wfx_gpu_launch, args, 24, 8);
    AT(wfx_gpu_launch, arg_count, 32, 8);
    SIZE(wfx_gpu_program, 24);
    AT(wfx_gpu_program, name, 0, 8);
    AT(wfx_gpu_program, opencl_source, 8, 8);
    AT(wfx_gpu_program, cuda_fatbin, 16, 8);
    SIZE(wfx_cuda_code, 32);
    AT(wfx_cuda_code, tag, 0, 8);
    AT(wfx_cuda_code, fatbin, 8, 8);
    AT(wfx_cuda_code, ptx, 16, 8);
    AT(wfx_cuda_code, fatbin_version, 24, 4);
    AT(wfx_cuda_code, ptx_version, 28, 4);
    assert_string_equal(WFX_CUDA_CODE_TAG, "WFXCUDA");
    SIZE(wfx_c_kernel, 32);
    AT(wfx_c_kernel, name, 0, 8);
    AT(wfx_c_kernel, arg_types, 8, 8);
    AT(wfx_c_kernel, arg_count, 16, 8);
    AT(wfx_c_kernel, run_group, 24, 8);
    SIZE(wfx_c_build, 16);
    AT(wfx_c_build, program, 0, 8);
    AT(wfx_c_build, kernels, 8, 8);
}

static void what_the_host_lends_only_grows(void **state)
{
    (void)state;
    SIZE(wfx_opening, 88);
    AT(wfx_opening, effect, 0, 8);
    AT(wfx_opening, host, 8, 8);
    AT(wfx_opening, values, 16, 8);
    AT(wfx_opening, input, 24, 8);
    AT(wfx_opening, callback_frames, 32, 4);
    AT(wfx_opening, layout, 36, 32);
    AT(wfx_opening, layout_is_assumed, 68, 1);
    AT(wfx_opening, may_glide, 69, 1);
    AT(wfx_opening, sidechain_channels, 72, 4);
    AT(wfx_opening, tempo_bpm, 80, 8);
    SIZE(wfx_shape, 72);
    AT(wfx_shape, outputs, 0, 4);
    AT(wfx_shape, latency_frames, 4, 4);
    AT(wfx_shape, tail_frames, 8, 8);
    AT(wfx_shape, held_bytes, 16, 8);
    AT(wfx_shape, tail_is_cap, 24, 1);
    AT(wfx_shape, layout, 32, 8);
    AT(wfx_shape, decay_frames, 40, 8);
    AT(wfx_shape, rate_hz, 48, 4);
    AT(wfx_shape, routes, 52, 1);
    AT(wfx_shape, cpu_only, 53, 1);
    AT(wfx_shape, saturates, 54, 1);
    AT(wfx_shape, members, 56, 8);
    AT(wfx_shape, member_count, 64, 8);
    SIZE(wfx_request, 16);
    AT(wfx_request, block_frames, 0, 4);
    AT(wfx_request, exact, 4, 1);
    AT(wfx_request, job_frames, 8, 8);
    SIZE(wfx_setup, 72);
    AT(wfx_setup, host, 0, 8);
    AT(wfx_setup, gpu, 8, 8);
    AT(wfx_setup, stage, 16, 48);
    AT(wfx_setup, rate_hz, 64, 4);
    AT(wfx_setup, max_frames, 68, 4);
    SIZE(wfx_value, 64);
    AT(wfx_value, word, 0, 4);
    AT(wfx_value, number, 8, 8);
    AT(wfx_value, count, 16, 8);
    AT(wfx_value, texts, 24, 8);
    AT(wfx_value, channels, 32, 8);
    AT(wfx_value, cells, 40, 8);
    AT(wfx_value, width, 48, 8);
    AT(wfx_value, numbers, 56, 8);
}

static void what_splits_and_glides_keeps_its_place(void **state)
{
    (void)state;
    SIZE(wfx_part, 64);
    AT(wfx_part, effect, 0, 8);
    AT(wfx_part, cpu, 8, 8);
    AT(wfx_part, gpu, 16, 8);
    AT(wfx_part, largest_buffer, 24, 8);
    AT(wfx_part, first_input, 32, 4);
    AT(wfx_part, inputs, 36, 4);
    AT(wfx_part, first_output, 40, 4);
    AT(wfx_part, outputs, 44, 4);
    AT(wfx_part, block_frames, 48, 4);
    AT(wfx_part, slack_frames, 52, 4);
    AT(wfx_part, deferred, 56, 1);
    SIZE(wfx_self_test, 24);
    AT(wfx_self_test, program, 0, 8);
    AT(wfx_self_test, limit_db, 8, 8);
    AT(wfx_self_test, run, 16, 8);
    SIZE(wfx_split_request, 28);
    AT(wfx_split_request, callback_frames, 0, 4);
    AT(wfx_split_request, worker_domain, 4, 4);
    AT(wfx_split_request, workers, 8, 4);
    AT(wfx_split_request, first_block_frames, 12, 4);
    AT(wfx_split_request, first_slack_frames, 16, 4);
    AT(wfx_split_request, bought_frames, 20, 4);
    AT(wfx_split_request, one_part, 24, 1);
    SIZE(wfx_glide_check, 32);
    AT(wfx_glide_check, possible, 0, 1);
    AT(wfx_glide_check, tail_frames, 8, 8);
    AT(wfx_glide_check, decay_frames, 16, 8);
    AT(wfx_glide_check, max_slack_frames, 24, 4);
}

static void the_services_only_grow(void **state)
{
    (void)state;
    SIZE(wfx_host, 88);
    AT(wfx_host, threads, 0, 4);
    AT(wfx_host, allocate, 8, 8);
    AT(wfx_host, release, 16, 8);
    AT(wfx_host, parallel, 24, 8);
    AT(wfx_host, read_clip, 32, 8);
    AT(wfx_host, resample_clip, 40, 8);
    AT(wfx_host, read_text, 48, 8);
    AT(wfx_host, tell, 56, 8);
    AT(wfx_host, read_taps, 64, 8);
    AT(wfx_host, share, 72, 8);
    AT(wfx_host, unshare, 80, 8);
    SIZE(wfx_gpu, 56);
    AT(wfx_gpu, allocate, 0, 8);
    AT(wfx_gpu, release, 8, 8);
    AT(wfx_gpu, write, 16, 8);
    AT(wfx_gpu, read, 24, 8);
    AT(wfx_gpu, clear, 32, 8);
    AT(wfx_gpu, find_kernel, 40, 8);
    AT(wfx_gpu, launch, 48, 8);
}

static void what_a_plugin_declares_only_grows(void **state)
{
    (void)state;
    SIZE(wfx_plugin_export, 40);
    AT(wfx_plugin_export, abi_version, 0, 4);
    AT(wfx_plugin_export, descriptor_bytes, 4, 4);
    AT(wfx_plugin_export, param_bytes, 8, 4);
    AT(wfx_plugin_export, path_bytes, 12, 4);
    AT(wfx_plugin_export, value_bytes, 16, 4);
    AT(wfx_plugin_export, descriptor, 24, 8);
    AT(wfx_plugin_export, c_builds, 32, 8);
    SIZE(wfx_descriptor, 184);
    AT(wfx_descriptor, name, 0, 8);
    AT(wfx_descriptor, summary, 8, 8);
    AT(wfx_descriptor, params, 16, 8);
    AT(wfx_descriptor, param_count, 24, 8);
    AT(wfx_descriptor, wet, 32, 8);
    AT(wfx_descriptor, dry, 40, 8);
    AT(wfx_descriptor, open, 48, 8);
    AT(wfx_descriptor, close, 56, 8);
    AT(wfx_descriptor, reference, 64, 8);
    AT(wfx_descriptor, cpu, 72, 8);
    AT(wfx_descriptor, gpu, 80, 8);
    AT(wfx_descriptor, has_sidechain, 88, 1);
    AT(wfx_descriptor, check_glide, 96, 8);
    AT(wfx_descriptor, prepare, 104, 8);
    AT(wfx_descriptor, split, 112, 8);
    AT(wfx_descriptor, latency_moved, 120, 8);
    AT(wfx_descriptor, largest_buffer, 128, 8);
    AT(wfx_descriptor, program, 136, 8);
    AT(wfx_descriptor, self_tests, 144, 16);
    AT(wfx_descriptor, splits_bands, 160, 1);
    AT(wfx_descriptor, find_file, 168, 8);
    AT(wfx_descriptor, reduction_db, 176, 8);
    SIZE(wfx_param, 88);
    AT(wfx_param, name, 0, 8);
    AT(wfx_param, help, 8, 8);
    AT(wfx_param, type, 16, 4);
    AT(wfx_param, unit, 20, 4);
    AT(wfx_param, needs_unit, 24, 1);
    AT(wfx_param, glides, 25, 1);
    AT(wfx_param, repeats, 26, 1);
    AT(wfx_param, min, 32, 8);
    AT(wfx_param, max, 40, 8);
    AT(wfx_param, words, 48, 8);
    AT(wfx_param, fallback, 56, 8);
    AT(wfx_param, fields, 64, 8);
    AT(wfx_param, field_count, 72, 8);
    AT(wfx_param, replaces, 80, 8);
    SIZE(wfx_path, 72);
    AT(wfx_path, plan, 0, 8);
    AT(wfx_path, start, 8, 8);
    AT(wfx_path, process, 16, 8);
    AT(wfx_path, stop, 24, 8);
    AT(wfx_path, reset, 32, 8);
    AT(wfx_path, set, 40, 8);
    AT(wfx_path, glide, 48, 8);
    AT(wfx_path, set_tempo, 56, 8);
    AT(wfx_path, midi, 64, 8);
}

#define COUNTS_FROM_ZERO(...)                                                           \
    for (int i = 0, list[] = {__VA_ARGS__}; i < (int)(sizeof list / sizeof *list); i++) \
    assert_int_equal(list[i], i)

static void numbers_keep_their_meaning(void **state)
{
    (void)state;
    COUNTS_FROM_ZERO(WFX_OK, WFX_ERR_ARGUMENT, WFX_ERR_CONTENT, WFX_ERR_FILE, WFX_ERR_MEMORY,
                     WFX_ERR_DEVICE, WFX_ERR_CANCELLED);
    COUNTS_FROM_ZERO(WFX_DOMAIN_F64, WFX_DOMAIN_F32, WFX_DOMAIN_GPU);
    COUNTS_FROM_ZERO(WFX_ARG_BUFFER, WFX_ARG_U32, WFX_ARG_F32);
    COUNTS_FROM_ZERO(WFX_NOTE, WFX_WARNING);
    COUNTS_FROM_ZERO(WFX_PARAM_NUMBER, WFX_PARAM_INTEGER, WFX_PARAM_CHOICE, WFX_PARAM_SWITCH,
                     WFX_PARAM_FILES, WFX_PARAM_CHANNELS, WFX_PARAM_NAME, WFX_PARAM_TABLE,
                     WFX_PARAM_ROWS);
    COUNTS_FROM_ZERO(WFX_TAPS_AUTO, WFX_TAPS_TEXT, WFX_TAPS_PCM16, WFX_TAPS_PCM24, WFX_TAPS_PCM32,
                     WFX_TAPS_FLOAT, WFX_TAPS_DOUBLE);
    COUNTS_FROM_ZERO(WFX_UNIT_NONE, WFX_UNIT_DB, WFX_UNIT_MS, WFX_UNIT_SECONDS, WFX_UNIT_HZ);
    COUNTS_FROM_ZERO(
        WFX_SPEAKER_NONE, WFX_SPEAKER_LEFT, WFX_SPEAKER_RIGHT, WFX_SPEAKER_CENTRE, WFX_SPEAKER_LFE,
        WFX_SPEAKER_BACK_LEFT, WFX_SPEAKER_BACK_RIGHT, WFX_SPEAKER_LEFT_OF_CENTRE,
        WFX_SPEAKER_RIGHT_OF_CENTRE, WFX_SPEAKER_BACK_CENTRE, WFX_SPEAKER_SIDE_LEFT,
        WFX_SPEAKER_SIDE_RIGHT, WFX_SPEAKER_TOP_CENTRE, WFX_SPEAKER_TOP_FRONT_LEFT,
        WFX_SPEAKER_TOP_FRONT_CENTRE, WFX_SPEAKER_TOP_FRONT_RIGHT, WFX_SPEAKER_TOP_BACK_LEFT,
        WFX_SPEAKER_TOP_BACK_CENTRE, WFX_SPEAKER_TOP_BACK_RIGHT);
    assert_int_equal(WFX_NO_WORD, -1);
    assert_int_equal(WFX_GPU_GROUP_THREADS, 256);
    assert_int_equal(WFX_GPU_SHARED_BYTES, 32768);
    assert_int_equal(WFX_GPU_MAX_ARGS, 24);
    assert_int_equal(WFX_ABI_VERSION, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_carries_sound_never_changes),
        cmocka_unit_test(what_describes_kernels_never_changes),
        cmocka_unit_test(what_the_host_lends_only_grows),
        cmocka_unit_test(what_splits_and_glides_keeps_its_place),
        cmocka_unit_test(the_services_only_grow),
        cmocka_unit_test(what_a_plugin_declares_only_grows),
        cmocka_unit_test(numbers_keep_their_meaning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
