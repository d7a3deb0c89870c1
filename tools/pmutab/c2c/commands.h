/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef C2C_COMMANDS_H
#define C2C_COMMANDS_H

/* These return the exit status. */
int c2c_record(int argc, char **argv);
int c2c_report(int argc, char **argv);

#endif
