/* Words and numbers in a line of settings, as programs in any locale write them. */
#ifndef WFX_EQ_SCANNER_H
#define WFX_EQ_SCANNER_H

#include <stdbool.h>

#include <warpfx/status.h>

/* Bit flags for the decimal marks. */
enum { WFX_MARK_POINT = 1, WFX_MARK_COMMA = 2 };

typedef struct wfx_scanner {
    const char *at;
    unsigned marks; /* those that its numbers have used unambiguously so far */
} wfx_scanner;

/* In 1,250 and 1.250 the mark may be decimal, as in `value`, or may be a thousands separator. */
typedef struct wfx_frequency {
    double value;
    unsigned doubtful_mark; /* 0 if the number is unambiguous */
} wfx_frequency;

/* Of ASCII, in any locale. */
bool wfx_is_letter(char c);

/* What follows the next CR, LF or CR LF; or the end of the text. */
const char *wfx_next_line(const char *text);

/* Each function below skips blanks. It then consumes what it names and returns true, or consumes
 * nothing more and returns false. */

bool wfx_scan_end(wfx_scanner *scanner);

/* In any letter case. A letter may not follow a letter. A space also stands for an underscore. */
bool wfx_scan_word(wfx_scanner *scanner, const char *word);

/* A name, the number that a filter may have, and a colon. */
bool wfx_scan_command(wfx_scanner *scanner, const char *name);

/* A number too small for its digits to be grouped, so that any mark is decimal. It is finite. */
bool wfx_scan_number(wfx_scanner *scanner, double *number);

/* If `spaced`, a unit follows it, so even a plain space can be a thousands separator. */
bool wfx_scan_frequency(wfx_scanner *scanner, bool spaced, wfx_frequency *frequency);

/* Resolves an ambiguous frequency by the decimal marks in use around it.
 * Errors: WFX_ERR_CONTENT. */
wfx_status wfx_frequency_hz(wfx_frequency frequency, unsigned marks, double *hz, wfx_error *err);

/* Errors: WFX_ERR_CONTENT. */
wfx_status wfx_setting_check(const char *name, double value, double min, double max,
                             wfx_error *err);

/* Says what should have come where the scanner is, and yields WFX_ERR_CONTENT. */
wfx_status wfx_scan_refuse(wfx_scanner *scanner, const char *wanted, wfx_error *err);

#endif
