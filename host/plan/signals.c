#include "host/plan/signals.h"

#include "host/base/hash.h"
#include "host/run/nodes.h"

wfx_site wfx_steps_site(const wfx_steps *steps, wfx_backend backend)
{
    wfx_site site = steps->schedule->node.site;
    if (!wfx_backend_is_gpu(site.backend))
        site.backend = wfx_backend_is_gpu(backend) ? WFX_BACKEND_CPU : backend;
    return site;
}

wfx_signal wfx_add_step(const wfx_steps *steps, wfx_role role, const char *purpose, wfx_node *node,
                        wfx_signal in, wfx_signal side)
{
    const uint64_t name = wfx_hash_name(
        wfx_hash_name(WFX_HASH_START, steps->instance ? wfx_entry_id(steps->instance->entry) : ""),
        purpose);
    const uint64_t identity = wfx_hash(name, &steps->serial, sizeof steps->serial);
    const int64_t own_latency =
        in.own_latency > side.own_latency ? in.own_latency : side.own_latency;
    const wfx_step step = {role,
                           node,
                           .latency = in.latency,
                           .onset = WFX_AT_SWAP + in.latency - own_latency,
                           .end = WFX_NEVER,
                           .name = steps->instance ? name : identity,
                           .identity = identity,
                           .instance = steps->instance};
    if (*steps->failed)
        wfx_node_release(node);
    *steps->failed =
        *steps->failed || !wfx_schedule_add_step(steps->schedule, step) ||
        (in.channels &&
         !wfx_schedule_add_link(steps->schedule, (wfx_link){in.step, 0, WFX_ALWAYS, WFX_NEVER})) ||
        (side.channels &&
         !wfx_schedule_add_link(steps->schedule, (wfx_link){side.step, 1, WFX_ALWAYS, WFX_NEVER}));
    if (*steps->failed)
        return in;
    return (wfx_signal){steps->schedule->count - 1, node->outputs, node->site.backend,
                        in.latency + (int64_t)node->latency_frames, own_latency};
}

wfx_signal wfx_signal_as(const wfx_steps *steps, const char *purpose, wfx_signal signal,
                         wfx_backend backend, int64_t latency)
{
    const wfx_site site = wfx_steps_site(steps, backend);
    if (signal.channels && signal.backend != site.backend)
        signal = wfx_add_step(steps, WFX_ROLE_COPY, purpose,
                              wfx_convert_node(site, signal.channels), signal, (wfx_signal){0});
    if (signal.channels && signal.latency < latency)
        signal = wfx_add_step(
            steps, WFX_ROLE_COPY, purpose,
            wfx_delay_node(site, signal.channels, (uint64_t)(latency - signal.latency)), signal,
            (wfx_signal){0});
    return signal;
}

wfx_signal wfx_add_mix(const wfx_steps *steps, wfx_role role, const char *purpose,
                       wfx_backend backend, wfx_mix_request request, wfx_signal in, wfx_signal side,
                       mix_row **rows)
{
    char side_purpose[64];
    snprintf(side_purpose, sizeof side_purpose, "%s side", purpose);
    in = wfx_signal_as(steps, purpose, in, backend, side.latency);
    side = wfx_signal_as(steps, side_purpose, side, backend, in.latency);
    request.inputs = in.channels;
    request.side_inputs = side.channels;
    const wfx_signal sum =
        wfx_add_step(steps, role, purpose,
                     wfx_mix_node(wfx_steps_site(steps, backend), request, rows), in, side);
    if (*steps->failed)
        *rows = NULL;
    return sum;
}
