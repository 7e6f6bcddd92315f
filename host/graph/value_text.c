#include "host/graph/value_text.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

wfx_phrase wfx_number_text(const wfx_param *param, double number)
{
    wfx_phrase bare, whole;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(bare.text, sizeof bare.text, "%.*g", digits, number);
        if (strtod(bare.text, NULL) == number)
            break;
    }
    whole = bare;
    wfx_phrase_add(&whole, "%s", wfx_unit_name(param->unit));
    return wfx_word_find(param->words, whole.text) == WFX_NO_WORD ? whole : bare;
}

wfx_phrase wfx_value_text(const wfx_param *param, const wfx_value *value)
{
    wfx_phrase text = {0};
    if (value->word != WFX_NO_WORD) {
        wfx_phrase_add(&text, "%s", param->words[value->word]);
    } else if (value->numbers) {
        for (size_t i = 0; i < value->count * value->width; i++) {
            const char *before = value->width > 1 && i % value->width == 0 ? ";" : ",";
            wfx_phrase_add(&text, "%s%s", i ? before : "",
                           wfx_number_text(param, value->numbers[i]).text);
        }
    } else if (value->channels) {
        for (size_t i = 0; i < value->count; i++)
            wfx_phrase_add(&text, "%s%u", i ? "," : "", value->channels[i] + 1);
    } else if (param->type == WFX_PARAM_FILES || (value->texts && !value->cells)) {
        for (size_t i = 0; i < value->count; i++)
            wfx_phrase_add(&text, "%s%s", i ? "," : "", value->texts[i]);
    } else if (param->type == WFX_PARAM_SWITCH && !isnan(value->number)) {
        wfx_phrase_add(&text, "%s", value->number != 0 ? "on" : "off");
    } else if (param->type != WFX_PARAM_TABLE && !isnan(value->number)) {
        text = wfx_number_text(param, value->number);
    }
    return text;
}
