/* The terminal on standard error: its size, single keys, and a panel below the messages. */
#ifndef WFX_CLI_TERMINAL_H
#define WFX_CLI_TERMINAL_H

#include <stdbool.h>
#include <stddef.h>

typedef struct cli_size {
    int rows, columns;
} cli_size;

bool cli_terminal_can_erase(void);

/* The terminal's size without its last column, since writing there wraps on some terminals. */
cli_size cli_terminal_size(void);

/* Call it often. While the program is in the foreground, it hides the cursor, takes keys without
 * echo and returns true. It also carries out a Ctrl-Z, with the terminal put back meanwhile. */
bool cli_terminal_hold(void);

/* Erases the panel and puts the terminal back, as a crash or exit() also does. [any thread] */
void cli_terminal_release(void);

/* Readable when a key has been pressed; -1 if there is no keyboard. */
int cli_terminal_keyboard(void);

/* The key that was pressed, in lower case, or 0. Call it when the keyboard is readable. */
int cli_terminal_key(void);

/* Replaces the panel with `rows` lines that each end in a newline, while the terminal is held. */
void cli_terminal_draw(const char *lines, int rows);

/* Writes whole lines of another program's, above the panel if there is one. [any thread] */
void cli_terminal_print(const char *lines, size_t bytes);

/* What a message must begin with to take the panel's place. [any thread] */
const char *cli_terminal_eraser(void);

#endif
