#include "host/page/subscriber.h"

/* The members of an object that another lacks, or has with other values. `old` may be NULL. */
static json_t *changed_members(json_t *object, const json_t *old)
{
    json_t *changed = json_object(), *value;
    const char *key;
    json_object_foreach(object, key, value)
    {
        if (!json_equal(value, json_object_get(old, key)))
            json_object_set(changed, key, value);
    }
    return changed;
}

static void add_values(json_t *messages, json_t *values, const json_t *told)
{
    json_t *changed = changed_members(values, told);
    if (!told || json_object_size(changed) > 0)
        json_array_append_new(messages, json_pack("{ss sO}", "type", "values", "values", changed));
    json_decref(changed);
}

static void add_curves(json_t *messages, json_t *curves, const json_t *told)
{
    json_t *changed = changed_members(curves, told), *message;
    const char *id;
    json_object_foreach(changed, id, message)
    {
        json_array_append(messages, message);
    }
    json_decref(changed);
}

json_t *wfx_subscriber_update(wfx_subscriber *subscriber, json_t *const topics[WFX_TOPIC_COUNT])
{
    json_t *messages = json_array(), **told = subscriber->told;
    /* A new chain is followed by all of its values. */
    if (topics[WFX_TOPIC_CHAIN] != told[WFX_TOPIC_CHAIN]) {
        json_decref(told[WFX_TOPIC_VALUES]);
        told[WFX_TOPIC_VALUES] = NULL;
    }
    for (wfx_topic topic = 0; topic < WFX_TOPIC_COUNT; topic++) {
        if (!topics[topic] || topics[topic] == told[topic])
            continue;
        if (topic == WFX_TOPIC_VALUES)
            add_values(messages, topics[topic], told[topic]);
        else if (topic == WFX_TOPIC_CURVES)
            add_curves(messages, topics[topic], told[topic]);
        else
            json_array_append(messages, topics[topic]);
        json_decref(told[topic]);
        told[topic] = json_incref(topics[topic]);
    }
    return messages;
}

void wfx_subscriber_release(wfx_subscriber *subscriber)
{
    for (wfx_topic topic = 0; topic < WFX_TOPIC_COUNT; topic++)
        json_decref(subscriber->told[topic]);
    *subscriber = (wfx_subscriber){0};
}
