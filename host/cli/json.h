/* Reading a result's members back. Each is 0, false or NULL if it is absent or of another type. */
#ifndef WFX_CLI_JSON_H
#define WFX_CLI_JSON_H

#include <jansson.h>
#include <stdbool.h>

static inline double cli_get_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static inline json_int_t cli_get_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static inline bool cli_get_bool(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static inline const char *cli_get_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

#endif
