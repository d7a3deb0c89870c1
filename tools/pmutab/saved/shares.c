// SPDX-License-Identifier: GPL-2.0-only
/* The topdown shares that perf prints, often without the counts that they came from. */
#include "reader.h"

#define NR_FIRST_LEVEL 4

/* perf has spelt them "bad speculation", "Bad Speculation", "bad_speculation" and with tma_. */
static const char names[][20] = {
	"retiring",	  "bad_speculation",  "frontend_bound",	  "backend_bound",
	"smt_contention", "heavy_operations", "light_operations", "branch_mispredicts",
	"machine_clears", "fetch_latency",    "fetch_bandwidth",  "memory_bound",
	"core_bound",
};

/* The length of the name that @text starts with, or 0. */
static size_t match_name(const char *text, int *index)
{
	size_t prefix = pt_starts_with_any_case(text, "tma_") ? strlen("tma_") : 0;

	for (*index = 0; *index < (int)ARRAY_SIZE(names); ++*index) {
		const char *name = names[*index], *at = text + prefix;

		while (*name && (pt_lower(*at) == *name || (*at == ' ' && *name == '_'))) {
			name++;
			at++;
		}
		/* "Branch Mispredict" */
		if (*name && strcmp(name, "s") != 0)
			continue;
		/* "retiring:u" */
		if (*at == ':')
			at += 1 + strspn(at + 1, "ukhGH");
		if (!*at || strchr(" \t,;|\"", *at))
			return at - text;
	}
	return 0;
}

static const char *skip_unit(const char *label)
{
	label += strspn(label, "% ");
	if (pt_starts_with(label, "of slots") || pt_starts_with(label, "percent of slots"))
		label = strstr(label, "slots") + strlen("slots");
	else if (pt_starts_with(label, "slots "))
		label += strlen("slots");
	return label + strspn(label, " ");
}

static int share_index(const char *label)
{
	const char *name = skip_unit(label);
	int index;
	size_t len = match_name(name, &index);

	/* People point at a share with a remark, such as "<== here". */
	return len && (!name[len] || name[len] == ' ') ? index : -1;
}

bool is_share(const char *label)
{
	return share_index(label) >= 0;
}

bool is_share_heading(const char *label)
{
	return pt_starts_with_any_case(label, "TopdownL") ||
	       pt_starts_with_any_case(label, "PipelineL");
}

/* From "TopdownL1 (cpu_atom)" or "cpu_atom/topdown-retiring/". */
static void set_pmu(struct saved_file *file, const char *text)
{
	const char *pmu = strstr(text, "cpu_");
	int len = pmu ? (int)strcspn(pmu, "/)]") : 0;

	snprintf(file->share_pmu, sizeof(file->share_pmu), "%.*s", len && pmu[len] ? len : 0,
		 pmu ?: "");
	file->shares_seen = 0;
}

bool make_share(struct saved_file *file, struct saved_row *row)
{
	const char *label = row->ratio.label ?: "";
	int index = share_index(label);

	if (row->count.sources)
		file->share_count = row->count;
	if (row->name || is_share_heading(label))
		set_pmu(file, row->name ?: label);
	if (index < 0)
		return false;
	/* Some versions give the second kind of core no heading. */
	if (index < NR_FIRST_LEVEL && file->shares_seen & 1U << index)
		set_pmu(file, "");
	file->shares_seen |= 1U << index;
	snprintf(file->share_name, sizeof(file->share_name), "%s%stma_%s%s", file->share_pmu,
		 *file->share_pmu ? "/" : "", names[index], *file->share_pmu ? "/" : "");
	row->name = file->share_name;
	row->unit = "%";
	row->is_metric = true;
	row->from_perf = true;
	row->count = file->share_count;
	if (!row->count.sources || !pt_has_value(row->count.state))
		row->count = pt_count_exact(0, 0);
	row->count.value = row->ratio.value;
	if (row->ratio.value < 0 || row->ratio.value > 100) {
		row->count.state = PMUTAB_SUSPECT;
		row->count.reason = "a share cannot lie outside 0 to 100%";
	}
	return true;
}

bool read_share_columns(struct saved_file *file, const char *line)
{
	static const char others[][8] = { "time", "core", "cpus", "ctrs", "cpu", "socket", "die" };
	const char *columns[MAX_SHARES];
	int nr = 0, index;

	while (*(line = skip_unit(line + strspn(line, "# \t,;|\"")))) {
		size_t len = match_name(line, &index), word = strcspn(line, " \t,;|\"");

		if (len && nr < MAX_SHARES)
			columns[nr++] = names[index];
		for (size_t i = 0; !len && i < ARRAY_SIZE(others); i++)
			if (!nr && strlen(others[i]) == word && !pt_ncasecmp(line, others[i], word))
				len = word;
		/* A metric that is no share, such as tma_backend_bound_aux, still takes a column. */
		if (!len && nr && nr < MAX_SHARES && pt_starts_with(line, "tma_")) {
			columns[nr++] = "";
			len = word;
		}
		if (!len)
			return false;
		line += len;
	}
	if (nr < 2)
		return false;
	memcpy(file->columns, columns, nr * sizeof(*columns));
	file->nr_columns = nr;
	return true;
}
