/* SPDX-License-Identifier: GPL-2.0-only */
/* The commands that are built into pmutab itself. Each gives the exit status. */
#ifndef PMUTAB_COMMANDS_H
#define PMUTAB_COMMANDS_H

int cmd_list(int argc, char **argv);
int cmd_stat(int argc, char **argv);
int cmd_doctor(int argc, char **argv);

#endif /* PMUTAB_COMMANDS_H */
