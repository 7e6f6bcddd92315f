/* REW's table of filters, as it copies it or exports it as formatted text. */
#ifndef WFX_EQ_TABLE_H
#define WFX_EQ_TABLE_H

#include "effects/eq/filter_line.h"

enum { WFX_TABLE_MAX_COLUMNS = 32 };

typedef struct wfx_table {
    char separator; /* a space stands for any blanks, which leave no cell empty */
    size_t count;   /* 0 until a header is read */
    uint8_t columns[WFX_TABLE_MAX_COLUMNS];
} wfx_table;

bool wfx_table_is_header(const char *line);

/* These two cut the line up. Errors: WFX_ERR_CONTENT. */

wfx_status wfx_table_read_header(char *line, wfx_table *table, wfx_error *err);

/* Adds the row's decimal marks to *marks. */
wfx_status wfx_table_read_row(char *line, const wfx_table *table, wfx_filter_line *filter,
                              unsigned *marks, wfx_error *err);

#endif
