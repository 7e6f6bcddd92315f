#include "host/api/replan.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include <warpfx/counts.h>

#include "host/api/admit.h"
#include "host/base/memory.h"
#include "host/graph/crossover.h"
#include "host/graph/handover.h"
#include "host/graph/tail_length.h"
#include "host/plan/choose_backend.h"
#include "host/plan/fit_calls.h"
#include "host/run/fallback.h"

wfx_playing wfx_processor_playing(const wfx_processor *processor)
{
    return (wfx_playing){processor->taken->schedule, processor->taken_clock,
                         processor->runner.clock};
}

/* Call this when the audio thread has taken the newest program from `posted`. */
static void note_taken(wfx_processor *self)
{
    if (self->taken == self->program)
        return;
    if (self->taken) {
        self->taken->next = self->old_programs;
        self->old_programs = self->taken;
    }
    self->taken = self->program;
    self->taken_clock = self->runner.swap_clock;
}

static void free_old_programs(wfx_processor *self, bool all)
{
    for (wfx_program **link = &self->old_programs, *old; (old = *link);) {
        if (all || wfx_program_is_idle(old)) {
            *link = old->next;
            wfx_program_destroy(old);
        } else {
            link = &old->next;
        }
    }
}

void wfx_collect_programs(wfx_processor *processor)
{
    if (processor->has_started && !processor->runner.posted)
        note_taken(processor);
    if (processor->runner.running == processor->taken)
        free_old_programs(processor, false);
}

void wfx_forget_programs(wfx_processor *processor)
{
    /* An asynchronous stage may still be running an old inner schedule, which cannot be freed until
     * its worker has released it. */
    wfx_collect_programs(processor);
    if (processor->taken != processor->program) {
        processor->runner.fades_end = 0;
        wfx_runner_swap(&processor->runner);
        note_taken(processor);
    }
    while (processor->old_programs) {
        free_old_programs(processor, !processor->runner.runtime.live);
        sched_yield();
    }
    processor->taken = NULL;
}

/* Chooses the back end and the block sizes. Offline, the size of the job is the input's length plus
 * the known part of the tail. */
static wfx_status choose_placement(wfx_processor *self, wfx_replanning *change, bool is_replacement,
                                   wfx_error *reason, wfx_error *err)
{
    wfx_runtime *runtime = &self->runner.runtime;
    wfx_plan_request *request = &change->request;
    const uint32_t budget = wfx_budget_frames(self),
                   limit = wfx_latency_limit(self, is_replacement);
    if (!runtime->live && is_replacement)
        return WFX_OK;
    if (!runtime->live) {
        const wfx_value *tail = &self->options[WFX_OPTION_TAIL];
        wfx_plan plan;
        wfx_graph_describe_tail(change->graph, &plan);
        const uint64_t tail_frames = tail->word == WFX_NO_WORD
                                         ? (uint64_t)(tail->number * runtime->rate_hz + 0.5)
                                         : plan.tail_frames - plan.unknown_tail_frames;
        request->job_frames = self->expected_frames ? self->expected_frames + tail_frames : 0;
    }
    const bool has_lost = request->lost[WFX_BACKEND_CUDA] || request->lost[WFX_BACKEND_OPENCL];
    request->relieve_callback = false;
    if (self->graph_options.backend == WFX_BACKEND_AUTO && !has_lost) {
        const wfx_status status =
            wfx_choose_backend(change->graph, request, budget == WFX_NO_BUDGET ? budget : limit,
                               runtime, wfx_option_number(self, WFX_OPTION_GPU), reason);
        if (status != WFX_OK)
            return wfx_fail(err, status, "%s", reason->message);
    }
    if (runtime->live)
        return wfx_spend_budget(change->graph, request, budget, limit, err);
    return wfx_fit_calls(change->graph, request, runtime, wfx_option_number(self, WFX_OPTION_GPU),
                         err);
}

static bool is_deferred(const wfx_placement *place)
{
    for (size_t i = 0; i < place->tier_count; i++)
        if (place->tiers[i].deferred)
            return true;
    return false;
}

/* How long the output stays wrong after a late block. The effects after a crossover's first
 * deferred filter keep playing the tail of that block. */
static wfx_recovery recovery_of(const wfx_graph *graph, const wfx_plan *plan, bool lacks_gpu)
{
    size_t index = wfx_crossover_first_filter(graph);
    while (index < graph->count && !is_deferred(&plan->placements[index]) && !lacks_gpu)
        index++;
    wfx_recovery recovery = {index < graph->count, plan->latency_frames, plan->latency_frames};
    for (size_t i = index; i < graph->count; i++) {
        const wfx_instance *each = &graph->instances[i];
        const wfx_tail_length tail = each->open ? wfx_instance_tail(each) : (wfx_tail_length){0};
        recovery.restart_frames += tail.exact_frames + tail.decay_frames;
        recovery.late_frames += i > index ? tail.exact_frames + tail.decay_frames : 0;
    }
    return recovery;
}

/* An old crossover that is still playing its tail can be late too. */
static wfx_recovery longer_recovery(wfx_recovery a, wfx_recovery b)
{
    return (wfx_recovery){a.mutes || b.mutes, wfx_max(a.late_frames, b.late_frames),
                          wfx_max(a.restart_frames, b.restart_frames)};
}

/* NULL if memory ran out. */
static wfx_program *make_program(const wfx_processor *self, const wfx_replanning *change,
                                 const wfx_planned *planned)
{
    const wfx_plan_request *request = &change->request;
    wfx_program *program = calloc(1, sizeof *program);
    if (!program)
        return NULL;
    program->tempo_bpm = self->graph_options.tempo_bpm;
    program->alters = planned->plan.alters || self->taken;
    program->lacks_gpu =
        !request->covers && (request->lost[WFX_BACKEND_CUDA] || request->lost[WFX_BACKEND_OPENCL]);
    program->recovery = recovery_of(change->graph, &planned->plan, program->lacks_gpu);
    if (self->taken) {
        program->restarts_automation =
            change->restarts_automation ||
            (self->program != self->taken && self->program->restarts_automation);
        program->schedule =
            wfx_merge(wfx_processor_playing(self), planned->schedule, &program->fade_frames);
    } else {
        program->schedule = planned->schedule;
        program->schedule->node.users++;
    }
    if (!program->schedule ||
        !wfx_parameters_list(program->schedule, self->taken ? &self->taken->parameters : NULL,
                             &program->parameters)) {
        wfx_program_destroy(program);
        return NULL;
    }
    if (self->taken && wfx_count_ringing(program->schedule) > 0)
        program->recovery = longer_recovery(program->recovery, self->taken->recovery);
    for (size_t i = 0;
         planned->plan.is_crossover && request->callback_frames && i < program->parameters.count;
         i++) {
        wfx_parameter *each = &program->parameters.all[i];
        each->is_guarded =
            each->key == WFX_KEY_DRY &&
            wfx_crossover_guards_dry(change->graph, &change->graph->instances[each->instance]);
    }
    wfx_fallbacks_update(program->schedule, change->graph);
    program->parameters.may_allocate = !self->runner.runtime.live;
    return program;
}

static wfx_status start(wfx_processor *self, const wfx_graph *graph, const wfx_plan *plan,
                        const wfx_program *program, wfx_error *err)
{
    wfx_runtime *runtime = &self->runner.runtime;
    wfx_status status = WFX_OK;
    for (size_t i = 0; i < graph->count && status == WFX_OK; i++) {
        const wfx_backend backend = plan->placements[i].backend;
        wfx_device *device = runtime->gpus[backend].device;
        runtime->services.effect_id = plan->placements[i].id;
        if (graph->instances[i].open)
            status =
                wfx_open_effect_prepare(graph->instances[i].open, &runtime->services.host,
                                        wfx_domain_of(backend), device ? &device->gpu : NULL, err);
    }
    runtime->services.effect_id = "an effect";
    return status == WFX_OK ? wfx_node_start(&program->schedule->node, runtime, err) : status;
}

/* The buses of wfx_processor_process(), which change only before an offline one's first frame. */
static wfx_status fit_buses(wfx_processor *self, const wfx_plan *plan, wfx_error *err)
{
    const size_t frames = plan->domain == WFX_DOMAIN_GPU ? 0 : plan->block_frames;
    const wfx_bus in = wfx_memory_bus(plan->domain, plan->all_inputs, frames);
    const wfx_bus out = wfx_memory_bus(plan->domain, plan->all_outputs, frames);
    const bool allocated = in.f32 && out.f32;
    wfx_memory_release((allocated ? self->in : in).f32);
    wfx_memory_release((allocated ? self->out : out).f32);
    if (!allocated)
        return wfx_out_of_memory(err);
    self->in = in;
    self->out = out;
    self->quantum_frames = self->runner.runtime.live ? 1 : plan->quantum_frames;
    self->runner.piece_frames = plan->block_frames;
    return self->runner.runtime.live
               ? wfx_runner_start(&self->runner, in.channels, out.channels, err)
               : WFX_OK;
}

wfx_status wfx_start_program(wfx_processor *processor, wfx_error *err)
{
    if (processor->has_started)
        return WFX_OK;
    /* Nodes whose start has partly failed cannot be started again. */
    if (processor->failure == WFX_OK)
        processor->failure = fit_buses(processor, &processor->plan, &processor->cause);
    if (processor->failure == WFX_OK)
        processor->failure = start(processor, processor->graph, &processor->plan,
                                   processor->program, &processor->cause);
    processor->has_started = processor->failure == WFX_OK;
    if (processor->has_started)
        processor->runner.posted = processor->program;
    else
        *err = processor->cause;
    return processor->failure;
}

static void commit(wfx_processor *self, const wfx_replanning *change, wfx_planned *planned,
                   wfx_program *program)
{
    const wfx_plan *plan = &planned->plan;
    const wfx_site site = program->schedule->node.site;
    if (self->program && self->runner.runtime.live && change->chooses_backend &&
        plan->latency_frames > self->plan.latency_frames) {
        self->sink.hides_notes = false;
        wfx_tell(self->runner.runtime.services.listener, WFX_NOTE,
                 "the added latency is now %.2f ms (%llu frames): %s",
                 1000.0 * (double)plan->latency_frames / site.rate_hz,
                 (unsigned long long)plan->latency_frames, wfx_latency_causes(plan).text);
    }
    if (self->program != self->taken)
        wfx_program_destroy(self->program);
    if (change->graph != self->graph) {
        if (change->graph != self->waiting)
            wfx_graph_destroy(self->waiting);
        self->waiting = NULL;
        self->waiting_restarts_automation = false;
        wfx_graph_destroy(self->graph);
    }
    self->has_changed = self->has_changed || self->taken;
    self->graph = change->graph;
    self->program = program;
    self->request = change->request;
    self->request.site = site;
    self->request.outputs =
        self->output_names.count ? plan->bus_outputs[0].first_channel : plan->all_outputs;
    free(self->plan.placements);
    self->plan = *plan;
    planned->plan.placements = NULL;
}

static wfx_status plan_and_admit(wfx_processor *self, wfx_replanning *change, bool is_replacement,
                                 wfx_planned *planned, wfx_error *err)
{
    wfx_plan_request *request = &change->request;
    request->min_latency_frames = wfx_max(wfx_option_number(self, WFX_OPTION_MIN_LATENCY),
                                          is_replacement ? self->plan.latency_frames : 0);
    if (!is_replacement) {
        request->outputs = wfx_option_number(self, WFX_OPTION_OUTPUTS);
        if (!self->runner.runtime.live && !wfx_backend_is_gpu(request->site.backend))
            request->site = (wfx_site){0};
    }
    wfx_error reason;
    wfx_error_set(&reason, "%s", self->plan.reason);
    wfx_status status = change->chooses_backend
                            ? choose_placement(self, change, is_replacement, &reason, err)
                            : WFX_OK;
    if (status == WFX_OK)
        status = wfx_plan_graph(change->graph, *request, planned, err);
    if (status != WFX_OK)
        return status;
    wfx_plan *plan = &planned->plan;
    snprintf(plan->reason, sizeof plan->reason, "%.*s", (int)sizeof plan->reason - 1,
             reason.message);
    status = wfx_admit(self, change->graph, plan, is_replacement, change->forbids_overload, err);
    if (status == WFX_OK)
        wfx_name_backend(self, plan, change->graph != self->graph && !self->sink.hides_notes);
    return status;
}

/* An old effect costs as much CPU time during its tail as it did before, so fewer heavy ones may
 * overlap. */
static bool must_wait(const wfx_processor *self, const wfx_schedule *merged)
{
    const wfx_runtime *runtime = &self->runner.runtime;
    const wfx_cost cost = merged->node.cost;
    const size_t ringing = wfx_most_ringing(merged);
    const bool is_busy =
        runtime->live &&
        (cost.cpu_seconds - cost.worker_seconds) * runtime->rate_hz > WFX_COMFORTABLE_LOAD;
    return ringing > WFX_MAX_RINGING ||
           (is_busy && ringing > 1 && ringing > wfx_most_ringing(self->taken->schedule));
}

wfx_status wfx_replan(wfx_processor *processor, wfx_replanning change, wfx_error *err)
{
    /* A program that the audio thread has not taken yet is withdrawn, and merged into this one. The
     * very first program stays posted meanwhile, because the audio thread has no other. */
    wfx_runner *runner = &processor->runner;
    wfx_program *first = runner->runtime.live && !processor->taken ? runner->posted : NULL;
    const bool took_back = !first && atomic_exchange(&runner->posted, NULL) != NULL;
    if (processor->has_started && !took_back && !first)
        note_taken(processor);
    const bool is_replacement =
        processor->taken || processor->is_resetting || (processor->program && runner->runtime.live);

    if (runner->runtime.live && processor->taken && change.graph != processor->graph)
        wfx_crossover_hand_over(processor->graph,
                                processor->taken == processor->program &&
                                    wfx_count_ringing(processor->program->schedule) == 0,
                                change.graph);
    wfx_planned planned = {0};
    wfx_program *program = NULL;
    wfx_status status = plan_and_admit(processor, &change, is_replacement, &planned, err);
    if (status == WFX_OK && !(program = make_program(processor, &change, &planned)))
        status = wfx_out_of_memory(err);
    const bool waits = status == WFX_OK && change.graph != processor->graph &&
                       must_wait(processor, program->schedule);
    if (status == WFX_OK && !waits && processor->has_started)
        status = start(processor, change.graph, &planned.plan, program, err);
    if (status == WFX_OK && !is_replacement && processor->has_started)
        status = fit_buses(processor, &planned.plan, err);

    const bool overtaken = status == WFX_OK && first &&
                           !atomic_compare_exchange_strong(&runner->posted, &first, program);
    const bool commits = status == WFX_OK && !waits && !overtaken;
    if (commits)
        commit(processor, &change, &planned, program);
    else
        wfx_program_destroy(program);
    if (waits && change.graph != processor->waiting) {
        wfx_graph_destroy(processor->waiting);
        processor->waiting = change.graph;
        processor->waiting_restarts_automation |= change.restarts_automation;
    }
    wfx_planned_release(&planned);
    if (overtaken)
        return wfx_replan(processor, change, err);
    if (processor->has_started && !first && (commits || took_back))
        runner->posted = processor->program;
    return status;
}
