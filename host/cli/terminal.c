#include "host/cli/terminal.h"

#include <ctype.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* The cursor rests at the start of the panel, so this erases it however a resize has wrapped it. */
#define ERASE_PANEL "\r\033[J"
#define HIDE_CURSOR "\033[?25l"
#define SHOW_CURSOR "\033[?25h"

enum { USUAL_ROWS = 24, USUAL_COLUMNS = 80 };

static atomic_bool held, has_keyboard, asked_to_suspend;
static struct termios original;

static pthread_mutex_t panel_lock = PTHREAD_MUTEX_INITIALIZER;
static char *panel; /* as it was last drawn, or NULL */

bool cli_terminal_can_erase(void)
{
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb"));
}

cli_size cli_terminal_size(void)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return (cli_size){size.ws_row ? size.ws_row : USUAL_ROWS,
                      (size.ws_col ? size.ws_col : USUAL_COLUMNS) - 1};
}

/* Bypasses stdio, so that a signal handler may call it. */
static void put(const char *text)
{
    (void)!write(STDERR_FILENO, text, strlen(text));
}

void cli_terminal_release(void)
{
    if (atomic_exchange(&has_keyboard, false))
        tcsetattr(STDIN_FILENO, TCSANOW, &original);
    if (atomic_exchange(&held, false))
        put(ERASE_PANEL SHOW_CURSOR);
}

static void release_and_end(int number)
{
    cli_terminal_release();
    raise(number);
}

static void note_suspension(int number)
{
    (void)number;
    asked_to_suspend = true;
}

static void catch_endings(void)
{
    static const int numbers[] = {SIGQUIT, SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV};
    const struct sigaction once = {.sa_handler = release_and_end, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaction(numbers[i], &once, NULL);
    const struct sigaction note = {.sa_handler = note_suspension,
                                   .sa_flags = (int)SA_RESETHAND | SA_RESTART};
    sigaction(SIGTSTP, &note, NULL);
    atexit(cli_terminal_release);
}

static void take_keyboard(void)
{
    if (tcgetattr(STDIN_FILENO, &original) != 0)
        return;
    struct termios keys = original;
    keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    keys.c_iflag &= ~(tcflag_t)IXON; /* Ctrl-S would stop the thread that watches the card */
    keys.c_cc[VMIN] = keys.c_cc[VTIME] = 0;
    has_keyboard = tcsetattr(STDIN_FILENO, TCSANOW, &keys) == 0;
}

bool cli_terminal_hold(void)
{
    if (atomic_exchange(&asked_to_suspend, false)) {
        cli_terminal_release();
        raise(SIGTSTP);
    }
    /* If it is not a controlling terminal, the program cannot be in its background. */
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp())
        return false;
    if (!held) {
        catch_endings();
        take_keyboard();
        held = true;
        put(HIDE_CURSOR);
    }
    return true;
}

int cli_terminal_keyboard(void)
{
    return has_keyboard ? STDIN_FILENO : -1;
}

int cli_terminal_key(void)
{
    /* Read together, so that the escape sequence of a cursor key counts as no key. */
    unsigned char keys[32];
    const ssize_t count = read(STDIN_FILENO, keys, sizeof keys);
    if (count <= 0 && !isatty(STDIN_FILENO))
        has_keyboard = false;
    return count > 0 && keys[0] != '\033' ? tolower(keys[0]) : 0;
}

void cli_terminal_draw(const char *lines, int rows)
{
    pthread_mutex_lock(&panel_lock);
    free(panel);
    if (asprintf(&panel, "%s\033[%dA", lines, rows) < 0)
        panel = NULL;
    dprintf(STDERR_FILENO, ERASE_PANEL "%s", panel ? panel : "");
    pthread_mutex_unlock(&panel_lock);
}

void cli_terminal_print(const char *lines, size_t bytes)
{
    pthread_mutex_lock(&panel_lock);
    const bool has_panel = held && panel;
    /* Through stdio's lock, which is held while standard error is redirected. */
    fprintf(stderr, "%s%.*s%s", has_panel ? ERASE_PANEL : "", (int)bytes, lines,
            has_panel ? panel : "");
    fflush(stderr);
    pthread_mutex_unlock(&panel_lock);
}

const char *cli_terminal_eraser(void)
{
    return held ? ERASE_PANEL : "";
}
