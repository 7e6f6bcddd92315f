/* A command, and the help that comes from its declaration. */
#ifndef WFX_CLI_COMMAND_H
#define WFX_CLI_COMMAND_H

#include "host/cli/options.h"

/* The options that every command takes. */
#define GENERAL_OPTIONS \
    (OPTION_BIT(OPTION_JSON) | OPTION_BIT(OPTION_QUIET) | OPTION_BIT(OPTION_HELP))

/* A command's own help for an option, in place of the usual text, range and default. */
typedef struct cli_option_help {
    cli_option_id id;
    const char *text;
} cli_option_help;

typedef struct cli_command {
    const char *name;
    const char *operands;
    const char *summary;
    const char *example;
    size_t min_operands, max_operands;
    cli_option_set options;
    cli_option_help own_help[4];
    /* The line has only these options, and a number of operands within these bounds. */
    wfx_status (*run)(const cli_line *line, wfx_error *err);
} cli_command;

extern const cli_command cli_render, cli_live, cli_bench, cli_check, cli_list, cli_info;
extern const cli_command cli_batch, cli_ab, cli_compare, cli_measure;

/* `commands` ends in NULL. */
void cli_help_program(const cli_command *const *commands);
void cli_help_command(const cli_command *command);

#endif
