/* SPDX-License-Identifier: GPL-2.0-only */
/* The functions of a recording's objects, each decoded when it is first needed. */
#ifndef C2C_CODE_FUNCTIONS_H
#define C2C_CODE_FUNCTIONS_H

#include "c2c/code/decode.h"
#include "symbols/object.h"

struct functions {
	struct decoder decoder;
	struct pt_hash known;
};

void functions_init(struct functions *all);
void functions_free(struct functions *all);
/* NULL if the code is missing or cannot be decoded. The result lives as long as @all. */
struct function *function_at(struct functions *all, const struct location *at);

#endif
