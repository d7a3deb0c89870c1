/* SPDX-License-Identifier: LGPL-2.1-only */
#ifndef PT_SET_H
#define PT_SET_H

#include "session/session.h"

struct pmutab_set {
	struct pmutab_plan *plan;
	struct pmutab_session *session;
	struct pmutab_rows *rows;
	struct pmutab_value *values;
	int nr_values;
};

#endif /* PT_SET_H */
