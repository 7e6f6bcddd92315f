#include "effects/amp/reader.h"

#include <math.h>
#include <stdlib.h>

WFX_PRINTF(3, 0)
static void refuse(wfx_nam_reader *reader, const char *lead, const char *format, va_list arguments,
                   const char *way_out)
{
    if (reader->status != WFX_OK)
        return;
    char clause[256];
    vsnprintf(clause, sizeof clause, format, arguments);
    reader->status = wfx_fail(reader->err, WFX_ERR_CONTENT, "%s%s%s", lead, clause, way_out);
}

void wfx_nam_damaged(wfx_nam_reader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    refuse(reader, "is damaged: ", format, arguments, "; download or export the model again");
    va_end(arguments);
}

void wfx_nam_lacks(wfx_nam_reader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    refuse(reader, "uses ", format, arguments,
           ", which warpfx cannot play; use a standard A1 or A2 capture");
    va_end(arguments);
}

void wfx_nam_limit(wfx_nam_reader *reader, uint64_t count, uint64_t limit, const char *things)
{
    if (reader->status == WFX_OK && count > limit)
        reader->status = wfx_fail(reader->err, WFX_ERR_CONTENT,
                                  "has %llu %s, and the limit is %llu; use a smaller model",
                                  (unsigned long long)count, things, (unsigned long long)limit);
}

void *wfx_nam_allocate(wfx_nam_reader *reader, size_t count, size_t bytes)
{
    if (reader->status != WFX_OK)
        return NULL;
    void *memory = calloc(count ? count : 1, bytes);
    if (!memory)
        reader->status = wfx_out_of_memory(reader->err);
    return memory;
}

const json_t *wfx_nam_member(const json_t *object, const char *key)
{
    const json_t *member = json_object_get(object, key);
    return json_is_null(member) ? NULL : member;
}

uint32_t wfx_nam_whole(wfx_nam_reader *reader, const json_t *value, const char *name, uint32_t max)
{
    const double number = json_number_value(value);
    if (number >= 1 && number <= max && number == floor(number))
        return (uint32_t)number;
    if (!json_is_number(value))
        wfx_nam_damaged(reader, "'%s' is %s", name, value ? "not a number" : "missing");
    else if (reader->status == WFX_OK)
        reader->status =
            wfx_fail(reader->err, WFX_ERR_CONTENT,
                     "'%s' is %.10g, but must be a whole number from 1 to %u; use another model",
                     name, number, max);
    return 1;
}

uint32_t wfx_nam_count(wfx_nam_reader *reader, const json_t *object, const char *key, uint32_t max)
{
    return wfx_nam_whole(reader, wfx_nam_member(object, key), key, max);
}

bool wfx_nam_switch(wfx_nam_reader *reader, const json_t *object, const char *key)
{
    const json_t *value = wfx_nam_member(object, key);
    if (!json_is_boolean(value))
        wfx_nam_damaged(reader, "'%s' is %s", key, value ? "neither true nor false" : "missing");
    return json_is_true(value);
}

void wfx_nam_only(wfx_nam_reader *reader, const json_t *object, const char *key, double number)
{
    const json_t *value = wfx_nam_member(object, key);
    if (value && !json_is_number(value))
        wfx_nam_damaged(reader, "'%s' is not a number", key);
    else if (value && json_number_value(value) != number)
        wfx_nam_lacks(reader, "'%s' of %g", key, json_number_value(value));
}

const float *wfx_nam_take(wfx_nam_reader *reader, uint64_t count)
{
    const uint64_t first = reader->weights_taken;
    reader->weights_taken += count;
    return reader->weights_taken <= reader->model->weight_count ? reader->model->weights + first
                                                                : NULL;
}

const float *wfx_nam_take_factors(wfx_nam_reader *reader, uint64_t count)
{
    reader->model->multiply_adds += count;
    return wfx_nam_take(reader, count);
}

float wfx_nam_take_one(wfx_nam_reader *reader)
{
    const float *weight = wfx_nam_take(reader, 1);
    return weight ? *weight : 0;
}
