#include "host/cli/list/backends.h"

#include "host/cli/json.h"
#include "host/cli/list/absent_gpus.h"
#include "host/cli/print.h"
#include "host/context/scheduler.h"
#include "host/device/rates.h"
#include "kernels/cpu/simd.h"

static json_t *describe_backend(wfx_backend backend, bool available, const char *detail)
{
    return json_pack("{ss sb so}", "name", wfx_backend_names[backend], "available", available,
                     "detail", cli_json_message(detail));
}

static json_t *describe_rates(wfx_backend backend, const wfx_device_info *info)
{
    wfx_rates rates;
    if (!wfx_rates_recall(backend, info, &rates))
        return json_null();
    json_t *object = json_object();
    for (wfx_rate rate = 0; rate < WFX_RATE_COUNT; rate++)
        json_object_set_new(object, wfx_rate_names[rate], json_real(rates.of[rate]));
    return object;
}

static json_t *describe_device(wfx_backend backend, unsigned index, const wfx_device_info *info)
{
    json_t *problem = *info->problem ? cli_json_message(info->problem) : json_null();
    return json_pack("{si so sb si sI so so so}",                    //
                     "index", (int)index,                            //
                     "name", cli_json_text(info->name),              //
                     "is_cpu", info->is_cpu,                         //
                     "compute_units", (int)info->compute_units,      //
                     "memory_bytes", (json_int_t)info->memory_bytes, //
                     "driver", cli_json_text(info->driver),          //
                     "rates", describe_rates(backend, info),         //
                     "problem", problem);
}

static json_t *describe_gpu_backend(wfx_backend backend)
{
    json_t *devices = json_array();
    wfx_device_info info;
    wfx_error absence;
    unsigned count = 0, usable = 0;
    for (; wfx_device_describe(backend, count, &info, &absence) == WFX_OK; count++) {
        json_array_append_new(devices, describe_device(backend, count, &info));
        usable += !*info.problem;
    }

    wfx_phrase detail = cli_count(count, "device");
    if (usable < count)
        wfx_phrase_add(&detail, ", of which %u can be used", usable);
    json_t *row = describe_backend(backend, usable > 0, count ? detail.text : absence.message);
    json_object_set_new(row, "devices", devices);
    json_object_set_new(row, "absent", cli_absent_gpus(backend));
    return row;
}

void cli_backends_collect(json_t *rows)
{
    json_array_append_new(rows, describe_gpu_backend(WFX_BACKEND_CUDA));
    json_array_append_new(rows, describe_gpu_backend(WFX_BACKEND_OPENCL));

    const char *simd = wfx_simd_names[wfx_simd_level()];
    wfx_phrase detail = cli_count(wfx_core_count(), "core");
    wfx_phrase_add(&detail, ", %s", simd);
    json_t *cpu = describe_backend(WFX_BACKEND_CPU, true, detail.text);
    json_object_update_new(cpu, json_pack("{ss si}", "simd", simd, "cores", (int)wfx_core_count()));
    json_array_append_new(rows, cpu);

    json_array_append_new(rows, describe_backend(WFX_BACKEND_REFERENCE, true,
                                                 "plain float64, for checking the others"));
}

static void print_rates(const json_t *object)
{
    double of[WFX_RATE_COUNT];
    for (wfx_rate rate = 0; rate < WFX_RATE_COUNT; rate++)
        of[rate] = cli_get_number(object, wfx_rate_names[rate]);
    cli_print_line("%11smeasured: %.1f GFLOP/s, memory %.1f GB/s, transfers %.1f GB/s", "",
                   of[WFX_FLOPS_PER_SECOND] / 1e9, of[WFX_MEMORY_BYTES_PER_SECOND] / 1e9,
                   of[WFX_TRANSFER_BYTES_PER_SECOND] / 1e9);
    cli_print_line("%21sstart %.2f s, launch %.0f us, round trip %.0f us", "",
                   of[WFX_START_SECONDS], of[WFX_LAUNCH_SECONDS] * 1e6, of[WFX_TRIP_SECONDS] * 1e6);
}

static void print_backend(const json_t *row)
{
    cli_print_line("%-11s%-13s%s", cli_get_string(row, "name"),
                   cli_get_bool(row, "available") ? "available" : "unavailable",
                   cli_get_string(row, "detail"));
    const json_t *devices = json_object_get(row, "devices");
    for (size_t index = 0; index < json_array_size(devices); index++) {
        const json_t *device = json_array_get(devices, index);
        json_int_t memory_bytes = cli_get_integer(device, "memory_bytes");
        cli_print_line("  --gpu %-3zu%s, %.1f GiB%s", index, cli_get_string(device, "name"),
                       (double)memory_bytes / (1 << 30),
                       cli_get_bool(device, "is_cpu") ? " (a CPU)" : "");
        if (json_is_object(json_object_get(device, "rates")))
            print_rates(json_object_get(device, "rates"));
        if (json_is_string(json_object_get(device, "problem")))
            cli_print_line("%11s%s", "", cli_get_string(device, "problem"));
    }
    const json_t *absent = json_object_get(row, "absent");
    for (size_t index = 0; index < json_array_size(absent); index++) {
        const json_t *gpu = json_array_get(absent, index);
        cli_print_line("  %-9s%s GPU at %s: %s", "absent", cli_get_string(gpu, "vendor"),
                       cli_get_string(gpu, "pci_address"), cli_get_string(gpu, "advice"));
    }
}

void cli_backends_print(const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_backend(json_array_get(rows, i));
}
