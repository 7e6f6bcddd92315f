/* Distinguishes the free text above a file's settings from a setting that was mistyped. */
#ifndef WFX_EQ_HEADING_H
#define WFX_EQ_HEADING_H

#include <stdbool.h>

/* Whether the line begins with the command, or with one typo in it. If so, returns what follows,
 * and otherwise NULL. */
const char *wfx_line_after_near(const char *line, const char *command);

/* Whether the line looks like a preamp, a filter or a curve. */
bool wfx_line_resembles_setting(const char *line);

/* Whether it holds a level, a frequency or bare numbers. REW's notes may, and a title may not. */
bool wfx_line_has_values(const char *line);

#endif
