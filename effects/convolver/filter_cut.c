#include "effects/convolver/filter_cut.h"

#include <stdlib.h>

#include <warpfx/counts.h>

/* These taps, with time counted from the first. If there are none, one silent tap. */
static wfx_response window(const wfx_response *response, size_t first_frame, size_t end_frame)
{
    const size_t from = wfx_max(first_frame, response->delay_frames);
    const size_t to = wfx_min(end_frame, response->delay_frames + response->frames);
    if (from >= to)
        return (wfx_response){response->taps, .frames = 1, .gain = 0};
    return (wfx_response){response->taps + (from - response->delay_frames), to - from,
                          from - first_frame, response->gain};
}

bool wfx_filter_cut(const wfx_filter *whole, size_t first_frame, size_t end_frame, wfx_part *part)
{
    const wfx_route *routes = whole->routes;
    while (routes->output < part->first_output)
        routes++;
    uint32_t count = 0;
    uint32_t first_input = routes->input, end_input = 0;
    for (; routes + count < whole->routes + whole->route_count &&
           routes[count].output < part->first_output + part->outputs;
         count++) {
        first_input = (uint32_t)wfx_min(first_input, routes[count].input);
        end_input = (uint32_t)wfx_max(end_input, routes[count].input + 1);
    }
    if (part->inputs == 0) {
        part->first_input = first_input;
        part->inputs = end_input - first_input;
    }

    /* For each of the whole's responses, 1 + its number in the part; 0 until it is needed. */
    uint32_t *numbers = calloc(whole->response_count, sizeof *numbers);
    wfx_filter *filter = part->effect =
        malloc(sizeof *filter + count * (sizeof(wfx_response) + sizeof(wfx_route)));
    if (!numbers || !filter) {
        free(numbers);
        return false;
    }
    wfx_response *responses = (wfx_response *)(filter + 1);
    *filter = (wfx_filter){.inputs = part->inputs,
                           .outputs = part->outputs,
                           .responses = responses,
                           .routes = (wfx_route *)(responses + count),
                           .route_count = count,
                           .frames = end_frame - first_frame};
    for (size_t i = 0; i < count; i++) {
        uint32_t *number = &numbers[routes[i].response];
        if (*number == 0) {
            responses[filter->response_count] =
                window(&whole->responses[routes[i].response], first_frame, end_frame);
            *number = ++filter->response_count;
        }
        filter->routes[i] = (wfx_route){routes[i].input - part->first_input,
                                        routes[i].output - part->first_output, *number - 1};
    }
    free(numbers);
    return true;
}
