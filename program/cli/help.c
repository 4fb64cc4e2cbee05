#include "help.h"

#include "commands.h"
#include "flags.h"

#define SUMMARY "exact completion from a language model, wherever the prompt is cut"
#define PROMPT_NOTE "The prompt is an argument, a file or standard input, taken byte for byte."

static void print_lines(const char *indent, const char *text, bool only_first) {
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        printf("%s%.*s\n", indent, (int)(end - text), text);
        if (only_first)
            return;
    }
}

static void print_overview(void) {
    puts("midword: " SUMMARY "\n\nUsage: midword COMMAND [FLAGS]\n\nCommands:");
    for (const command *c = COMMANDS; c->name; c++)
        printf("  %-10s%s\n", c->name, c->summary);
    puts("\nExamples:");
    for (const command *c = COMMANDS; c->name; c++)
        print_lines("  ", c->examples, true);
    puts("\nmidword COMMAND --help lists a command's flags. The default model is " MW_DEFAULT_MODEL
         ".");
}

static bool is_first_of_group(const command *chosen, size_t index) {
    flag own, f;
    flag_at(index, &own);
    for (size_t i = 0; i < index && flag_at(i, &f); i++)
        if (has_flag(chosen, &f) && !strcmp(f.group, own.group))
            return false;
    return has_flag(chosen, &own);
}

/* A flag that is too long for its column has its help on the next line. */
static void print_group(const command *chosen, const char *group) {
    const int column = 34;
    printf("\n%s:\n", group);
    flag f;
    for (size_t i = 0; flag_at(i, &f); i++) {
        char letter[5] = {'-', f.letter, ',', ' '};
        if (!has_flag(chosen, &f) || strcmp(f.group, group) != 0)
            continue;
        int width =
            printf("  %s--%s %s", f.letter ? letter : "    ", f.name, f.argument ? f.argument : "");
        if (width + 2 > column) {
            putchar('\n');
            width = 0;
        }
        printf("%*s%s%s\n", column - width, "", f.help, f.kind >= FLAG_TEXTS ? "; repeatable" : "");
    }
}

void print_help(const command *chosen) {
    if (!chosen) {
        print_overview();
        return;
    }
    printf("%s.\n\nUsage: midword %s [FLAGS] %s\n", chosen->summary, chosen->name,
           chosen->arguments);
    puts(is_kind(chosen, "asking") ? PROMPT_NOTE "\n\nExamples:" : "\nExamples:");
    print_lines("  ", chosen->examples, false);
    flag f;
    for (size_t i = 0; flag_at(i, &f); i++)
        if (is_first_of_group(chosen, i))
            print_group(chosen, f.group);
}

/* Those that have the flag, or with NULL all. */
static void print_command_names(const flag *f, const char *separator) {
    const char *before = "";
    for (const command *c = COMMANDS; c->name; c++)
        if (!f || has_flag(c, f)) {
            printf("%s%s", before, c->name);
            before = separator;
        }
}

void print_manual(void) {
    /* Some formatters would turn the hyphens in flags into ones that a shell does not know. */
    puts(".tr -\\-\n.TH MIDWORD 1 \"\" \"midword " MW_VERSION "\"\n.SH NAME\nmidword \\- " SUMMARY
         "\n.SH SYNOPSIS\n.B midword\nCOMMAND [FLAGS]\n.SH DESCRIPTION\n" PROMPT_NOTE
         "\n.SH COMMANDS");
    for (const command *c = COMMANDS; c->name; c++)
        printf(".TP\n\\fB%s\\fR %s\n%s.\n", c->name, c->arguments, c->summary);
    puts(".SH FLAGS");
    flag f;
    for (size_t i = 0; flag_at(i, &f); i++) {
        puts(".TP");
        if (f.letter)
            printf("\\fB\\-%c\\fR, ", f.letter);
        printf("\\fB\\-\\-%s\\fR %s\n%s. For: ", f.name, f.argument ? f.argument : "", f.help);
        print_command_names(&f, ", ");
        puts(".");
    }
    puts(".SH EXAMPLES\n.nf");
    for (const command *c = COMMANDS; c->name; c++)
        print_lines("", c->examples, false);
    puts(".fi\n.SH ENVIRONMENT\nHF_TOKEN, HF_HOME, HF_HUB_CACHE, HF_HUB_OFFLINE and HF_ENDPOINT "
         "steer downloads.\n"
         "Imports are kept in $XDG_CACHE_HOME/midword.\n.SH EXIT STATUS\n0 on success, 2 for a "
         "wrong call, 1 for other failures.");
}

/* One `case` arm for each command, that sets `flags`. */
static void print_flag_cases(void) {
    for (const command *c = COMMANDS; c->name; c++) {
        printf("    %s) flags='", c->name);
        flag f;
        for (size_t i = 0; flag_at(i, &f); i++)
            if (has_flag(c, &f))
                printf("--%s ", f.name);
        puts("' ;;");
    }
    printf("    *) flags='");
    print_command_names(NULL, " ");
    puts("' ;;\n  esac");
}

static void print_fish(void) {
    for (const command *c = COMMANDS; c->name; c++)
        printf("complete -c midword -f -n __fish_use_subcommand -a %s -d \"%s\"\n", c->name,
               c->summary);
    flag f;
    for (size_t i = 0; flag_at(i, &f); i++) {
        printf("complete -c midword -n '__fish_seen_subcommand_from ");
        print_command_names(&f, " ");
        printf("' -l %s%s -d \"%s\"\n", f.name, f.argument ? " -r" : "", f.help);
    }
}

bool print_completions(const char *shell) {
    if (!strcmp(shell, "bash")) {
        puts("_midword() {\n  local flags word=${COMP_WORDS[COMP_CWORD]}\n"
             "  [[ $COMP_CWORD -gt 1 && $word != -* ]] && return\n  case ${COMP_WORDS[1]} in");
        print_flag_cases();
        puts("  COMPREPLY=($(compgen -W \"$flags\" -- \"$word\"))\n}\ncomplete -o default -F "
             "_midword midword");
    } else if (!strcmp(shell, "zsh")) {
        puts("#compdef midword\n  local flags\n  [[ $CURRENT -gt 2 && $PREFIX != -* ]] && { "
             "_files; return }\n  case $words[2] in");
        print_flag_cases();
        puts("  compadd -- ${=flags}");
    } else if (!strcmp(shell, "fish")) {
        print_fish();
    } else {
        return false;
    }
    return true;
}
