// SPDX-License-Identifier: GPL-2.0-only
#include "confirm.h"
#include "plan/builtin.h"
#include "plan/definition.h"

bool pipeline_find(const char *cpu, const char *model, struct pipeline *pipeline)
{
	const struct pt_builtins *builtins;
	const char *name;

	for (int i = 0; (builtins = pt_builtins_at(i, &name)); i++) {
		const char *cpus = name ? pt_builtin_setting(builtins, "llvm") : NULL;

		if (!cpus || (model && strcmp(model, name) != 0) ||
		    (cpu && !pt_is_listed(cpus, ' ', cpu)))
			continue;
		if (!pipeline)
			return true;
		snprintf(pipeline->cpu, sizeof(pipeline->cpu), "%.*s", (int)strcspn(cpus, " "),
			 cpus);
		pipeline->model = name;
		pipeline->triple =
			strcmp(pt_model_arch(pt_model_by_name(name)), "x86") ? "aarch64" : "x86_64";
		return true;
	}
	return false;
}

int confirm_events(const char *model, const char *stall, char separator, struct pt_strbuf *buf)
{
	const struct pt_builtins *builtins;
	const char *events = NULL, *name;
	char setting[32];
	int found = 1;

	snprintf(setting, sizeof(setting), "stall.%s", strcmp(stall, "*") ? stall : "any");
	for (int i = 0; model && !events && (builtins = pt_builtins_at(i, &name)); i++)
		if (name && !strcmp(name, model))
			events = pt_builtin_setting(builtins, setting);
	if (!events)
		return 0;
	for (; *events; events++) {
		found += *events == ' ';
		pt_buf_putc(buf, *events == ' ' ? separator : *events);
	}
	return found;
}
