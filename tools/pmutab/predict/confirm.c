// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>

#include "confirm.h"

static const struct pipeline pipelines[] = {
#define STALL(models, stall, event)
#define PIPELINE(cpu, model) { cpu, model, "x86_64" },
#include "arch/x86/metrics/stalls.h"
#undef PIPELINE
#define PIPELINE(cpu, model) { cpu, model, "aarch64" },
#include "arch/arm64/metrics/stalls.h"
#undef PIPELINE
#undef STALL
};

static const struct {
	const char *models;
	const char *stall;
	const char *event;
} stall_events[] = {
#define PIPELINE(cpu, model)
#define STALL(models, stall, event) { models, stall, event },
#include "arch/x86/metrics/stalls.h"
#include "arch/arm64/metrics/stalls.h"
};

const struct pipeline *pipeline_find(const char *cpu, const char *model)
{
	for (size_t i = 0; i < ARRAY_SIZE(pipelines); i++)
		if ((!cpu || !strcmp(cpu, pipelines[i].cpu)) &&
		    (!model || !strcmp(model, pipelines[i].model)))
			return &pipelines[i];
	return NULL;
}

static bool names_model(const char *patterns, const char *model)
{
	while (*patterns) {
		int length = (int)strcspn(patterns, " ");
		char pattern[64];

		snprintf(pattern, sizeof(pattern), "%.*s", length, patterns);
		if (!fnmatch(pattern, model, 0))
			return true;
		patterns += length + strspn(patterns + length, " ");
	}
	return false;
}

int confirm_events(const char *model, const char *stall, char separator, struct pt_strbuf *buf)
{
	int found = 0;

	for (size_t i = 0; model && i < ARRAY_SIZE(stall_events); i++) {
		if (strcmp(stall, stall_events[i].stall) != 0 ||
		    !names_model(stall_events[i].models, model))
			continue;
		if (found++)
			pt_buf_putc(buf, separator);
		pt_buf_puts(buf, stall_events[i].event);
	}
	return found;
}
