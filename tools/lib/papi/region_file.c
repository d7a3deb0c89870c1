// SPDX-License-Identifier: LGPL-2.1-only
/* papi_hl_output/rank_N.json, in the form that papi_hl_output_writer reads. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "regions.h"

#define FOLDER "papi_hl_output"
#define published(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)

static struct timespec program_start;
static char parent[PATH_MAX];

/* The clock of a file's times. */
static __attribute__((__constructor__)) void note_start(void)
{
	clock_gettime(CLOCK_REALTIME_COARSE, &program_start);
}

/* The length of the UTF-8 sequence at @text, or 0 if it is not one. */
static int sequence_length(const unsigned char *text)
{
	int len = *text < 0xc2 || *text > 0xf4 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;

	for (int i = 1; i < len; i++)
		if ((text[i] & 0xc0) != 0x80)
			return 0;
	if ((*text == 0xe0 && text[1] < 0xa0) || (*text == 0xed && text[1] > 0x9f) ||
	    (*text == 0xf0 && text[1] < 0x90) || (*text == 0xf4 && text[1] > 0x8f))
		return 0;
	return len;
}

/* A byte that is not UTF-8 is taken for Latin-1. */
static void put_string(FILE *out, const char *text)
{
	fputc('"', out);
	for (const unsigned char *c = (const unsigned char *)text; *c;) {
		int len = sequence_length(c);

		if (len)
			fprintf(out, "%.*s", len, c);
		else if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
			fprintf(out, "\\u%04x", *c);
		else
			fputc(*c, out);
		c += len ?: 1;
	}
	fputc('"', out);
}

/* The clock has taken the name "cycles". */
static const char *event_key(const struct region_events *events, int index)
{
	return strcmp(events->names[index], "cycles") ? events->names[index] : "perf::CYCLES";
}

static void put_value(FILE *out, const struct region *region, const char *name, int index)
{
	int nr = 0;

	fputs(",\n          ", out);
	put_string(out, name);
	if (!region->readings) {
		fprintf(out, ":\"%lld\"", region->values[index]);
		return;
	}
	fprintf(out, ":{\n            \"region_value\":\"%lld\"", region->values[index]);
	for (const struct reading *reading = region->readings; reading; reading = reading->next)
		fprintf(out, ",\n            \"read_%d\":\"%lld\"", ++nr, reading->values[index]);
	fputs("\n          }", out);
}

/* Gives the number of regions that it left out. */
static long put_regions(FILE *out, const struct region_events *events,
			const struct region_thread *thread)
{
	const char *separator = "";
	long unfinished = 0;

	for (struct region *region = published(thread->regions); region;
	     region = published(region->next)) {
		if (!published(region->ended)) {
			unfinished++;
			continue;
		}
		fprintf(out, "%s\n        \"%ld\":{\n          \"name\":", separator, region->id);
		put_string(out, region->name);
		fprintf(out, ",\n          \"parent_region_id\":\"%ld\"",
			region->parent ? region->parent->id : -1);
		put_value(out, region, "cycles", VALUE_CYCLES);
		put_value(out, region, "real_time_nsec", VALUE_TIME);
		for (int i = 0; i < events->nr; i++)
			put_value(out, region, event_key(events, i), NR_CLOCKS + i);
		fputs("\n        }", out);
		separator = ",";
	}
	return unfinished;
}

static long put_all(FILE *out, const struct region_events *events,
		    const struct region_thread *threads)
{
	long unfinished = 0;

	fputs("{\n  \"papi_version\":\"7.0.0.0\",\n  \"cpu_info\":", out);
	put_string(out, machine()->model_string);
	fprintf(out, ",\n  \"max_cpu_rate_mhz\":\"%d\",\n  \"min_cpu_rate_mhz\":\"%d\",\n",
		machine()->cpu_max_mhz, machine()->cpu_min_mhz);
	fputs("  \"event_definitions\":{", out);
	for (int i = 0; i < events->nr; i++) {
		fputs(i ? ",\n    " : "\n    ", out);
		put_string(out, event_key(events, i));
		fprintf(out, ":{\n      \"component\":\"%s\",\n      \"type\":\"%s\"\n    }",
			COMPONENT_NAME, events->instant[i] ? "instant" : "delta");
	}
	fputs("\n  },\n  \"threads\":{", out);
	for (int id = 0; threads; threads = threads->next, id++) {
		fprintf(out, "%s\n    \"%d\":{\n      \"regions\":{", id ? "," : "", id);
		unfinished += put_regions(out, events, threads);
		fputs("\n      }\n    }", out);
	}
	fputs("\n  }\n}\n", out);
	return unfinished;
}

/*
 * The results of an earlier run move aside, to a name made from their time. So a second rank that
 * decides the same finds that name taken, and cannot move the first rank's new results.
 */
static void move_old_results(const char *folder)
{
	char name[PATH_MAX + 64], stamp[32];
	struct stat status;
	struct tm time;

	if (stat(folder, &status) || status.st_mtim.tv_sec > program_start.tv_sec ||
	    (status.st_mtim.tv_sec == program_start.tv_sec &&
	     status.st_mtim.tv_nsec > program_start.tv_nsec))
		return;
	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%S", localtime_r(&status.st_mtime, &time));
	snprintf(name, sizeof(name), "%s-%s.%09ld", folder, stamp, status.st_mtim.tv_nsec);
	if (rename(folder, name) && errno != ENOENT && errno != ENOTEMPTY)
		complain("PAPI regions cannot move the old %s aside: %m", folder);
}

static void make_folders(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0777);
		*slash = '/';
	}
}

static long own_rank(void)
{
	static const char *const variables[] = { "OMPI_COMM_WORLD_RANK", "ALPS_APP_PE", "PMI_RANK",
						 "PMIX_RANK", "SLURM_PROCID" };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *rank = getenv(variables[i]);

		if (rank)
			return strtol(rank, NULL, 10);
	}
	return getpid();
}

void choose_region_folder(void)
{
	const char *wanted = secure_getenv("PAPI_OUTPUT_DIRECTORY") ?: ".";
	char *here = *wanted == '/' ? NULL : getcwd(NULL, 0);

	snprintf(parent, sizeof(parent), "%s%s%s", here ?: "", here ? "/" : "", wanted);
	free(here);
}

/* A forked child has its parent's rank, so it takes a number that no rank has. */
static FILE *create_file(char path[PATH_MAX])
{
	size_t len;
	FILE *out;

	len = snprintf(path, PATH_MAX, "%s/" FOLDER, parent);
	if (len > PATH_MAX - 64) {
		errno = ENAMETOOLONG;
		return NULL;
	}
	move_old_results(path);
	sprintf(path + len, "/rank_%06ld.json", own_rank());
	make_folders(path);
	out = fopen(path, "wxe");
	if (out || errno != EEXIST)
		return out;
	sprintf(path + len, "/rank_%ld%07d.json", own_rank() + 1, getpid());
	return fopen(path, "wxe");
}

void write_regions(const struct region_events *events, const struct region_thread *threads)
{
	const char *echo = getenv("PAPI_REPORT");
	char path[PATH_MAX];
	FILE *out = create_file(path);
	long unfinished = out ? put_all(out, events, threads) : 0;

	if (!out || ferror(out) | fclose(out)) {
		complain("PAPI regions cannot write %s: %m. Here are the results:", path);
		unfinished = put_all(stderr, events, threads);
	}
	if (echo && strcmp(echo, "0")) {
		fputs("\n\nPAPI-HL Output:\n", stdout);
		put_all(stdout, events, threads);
	}
	if (unfinished)
		complain("PAPI regions leave out %ld that never ended or lost a count", unfinished);
}
