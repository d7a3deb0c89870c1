// SPDX-License-Identifier: GPL-2.0-only
/* Does what 'pmutab stat -a -A -I 1000 --interval-count 3 -M METRICS' does. */
#include <stdio.h>
#include <unistd.h>

#include <pmutab/session.h>

int main(int argc, char **argv)
{
	struct pmutab_request *request = NULL;
	struct pmutab_session *session = NULL;
	struct pmutab_plan *plan = NULL;
	struct pmutab_rows *rows = NULL;
	const struct pmutab_value *row;
	int failed = pmutab_request_new(&request) ||
		     pmutab_request_add(request, PMUTAB_METRICS, argc > 1 ? argv[1] : "Default") ||
		     pmutab_request_add(request, PMUTAB_CPUS, "all") ||
		     pmutab_plan_build(NULL, request, &plan) ||
		     pmutab_session_new(plan, NULL, &session) ||
		     pmutab_session_new_rows(session, PMUTAB_AGGR_CPU, &rows) ||
		     pmutab_session_start(session);

	for (int second = 1; !failed && second <= 3; second++) {
		sleep(1);
		failed = pmutab_session_read(session);
		pmutab_session_fill(session, rows, PMUTAB_FILL_INTERVAL);
		pmutab_session_mark(session);
		while (!failed && (row = pmutab_rows_next(rows)))
			printf("%d %-6s %-24s %14.2f %-5s %s %s\n", second, row->scope, row->name,
			       row->value, row->unit, pmutab_state_name(row->state),
			       row->reason ? row->reason : "");
	}
	if (failed)
		fprintf(stderr, "%s\n", pmutab_error());
	pmutab_rows_free(rows);
	pmutab_session_free(session);
	pmutab_plan_free(plan);
	pmutab_request_free(request);
	return !!failed;
}
