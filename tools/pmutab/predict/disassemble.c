// SPDX-License-Identifier: GPL-2.0-only
#include <capstone.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "disassemble.h"

#define ARM64_WORD 4

static bool arm64_names_address(const cs_insn *insn)
{
	const char *name = insn->mnemonic;

	if (!strcmp(name, "adr") || !strcmp(name, "adrp"))
		return true;
	return (!strncmp(name, "ldr", 3) || !strcmp(name, "prfm")) && !strchr(insn->op_str, '[');
}

/*
 * Capstone prints an address as a number, which an assembler takes for a distance. Returns
 * where that number starts in @text, or NULL.
 */
static const char *find_address(const struct loop_arch *arch, const cs_insn *insn, const char *text,
				enum flow flow, uint64_t *origin)
{
	const char *relative = strstr(text, "(%rip)"), *last = strrchr(text, ' ');

	if (relative) {
		*origin = insn->address + insn->size;
		while (relative > text && !strchr(" *:", relative[-1]))
			relative--;
		return relative;
	}
	if (!last || strchr(text, '*') || (last[1] != '#' && !isdigit((unsigned char)last[1])))
		return NULL;
	if (flow == FLOW_BRANCH || flow == FLOW_JUMP || flow == FLOW_CALL)
		return last + 1;
	return arch == &loop_arm64 && arm64_names_address(insn) ? last + 1 : NULL;
}

static int describe(const struct loop_arch *arch, const cs_insn *insn, struct listing_line *line)
{
	char text[sizeof(insn->mnemonic) + sizeof(insn->op_str)], *rest;
	struct instruction instruction = { .text = text, .size = insn->size };
	const char *number;

	snprintf(text, sizeof(text), "%s %s", insn->mnemonic, insn->op_str);
	memcpy(instruction.bytes, insn->bytes, sizeof(instruction.bytes));
	line->flow = arch->flow(&instruction);
	number = find_address(arch, insn, text, line->flow, &line->target);
	if (!number) {
		line->text = strdup(text);
	} else {
		line->target += strtoull(number + (*number == '#'), &rest, 0);
		if (asprintf(&line->text, "%.*s.L%" PRIx64 "%s", (int)(number - text), text,
			     line->target, rest) < 0)
			line->text = NULL;
	}
	return line->text ? 0 : pt_nomem();
}

static int decode(csh capstone, cs_insn *insn, const struct function *function,
		  struct listing *listing)
{
	const uint8_t *code = function->code;
	uint64_t address = function->address;
	size_t left = function->size;
	int err = 0;

	while (left && !err) {
		struct listing_line *line = &listing->lines[listing->count++];

		line->address = address;
		if (cs_disasm_iter(capstone, &code, &left, &address, insn)) {
			err = describe(function->arch, insn, line);
		} else if (function->arch == &loop_arm64 && left >= ARM64_WORD) {
			/* It matters only if it turns out to be in a loop. */
			code += ARM64_WORD;
			address += ARM64_WORD;
			left -= ARM64_WORD;
		} else {
			err = listing_fail_undecoded(function, address);
		}
	}
	return err;
}

int listing_fail_undecoded(const struct function *function, uint64_t address)
{
	return pt_fail(-ENOEXEC,
		       "capstone %d cannot decode the instruction at %s+0x%" PRIx64
		       ": give the compiler's assembly instead",
		       CS_API_MAJOR, function->name, address - function->address);
}

int disassemble(const struct function *function, struct listing *listing)
{
	bool x86 = function->arch == &loop_x86_64;
	cs_insn *insn;
	cs_err status;
	csh capstone;
	int err;

	*listing = (struct listing){};
	status = cs_open(x86 ? CS_ARCH_X86 : CS_ARCH_ARM64, x86 ? CS_MODE_64 : CS_MODE_ARM,
			 &capstone);
	if (status != CS_ERR_OK)
		return pt_fail(-ENOTSUP, "capstone: %s", cs_strerror(status));
	if (x86)
		cs_option(capstone, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	insn = cs_malloc(capstone);
	listing->lines = calloc(function->size, sizeof(*listing->lines));
	if (insn && listing->lines)
		err = decode(capstone, insn, function, listing);
	else
		err = pt_nomem();
	if (insn)
		cs_free(insn, 1);
	cs_close(&capstone);
	return err;
}

void listing_release(struct listing *listing)
{
	for (size_t i = 0; i < listing->count; i++)
		free(listing->lines[i].text);
	free(listing->lines);
}
