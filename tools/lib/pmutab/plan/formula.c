// SPDX-License-Identifier: LGPL-2.1-only
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "plan/formula.h"

/* The event with the most is L1-dcache-speculative-read-misses. */
#define MAX_HYPHENS 8
#define NAME_MAX_LEN 512
/* A double holds any whole number of this many digits. */
#define EXACT_DIGITS 15

struct parser {
	struct pt_arena *arena;
	const char *text, *at;
	pt_name_test *is_name;
	void *context;
	struct pt_node *nodes;
	int nr_nodes, nesting;
};

static const struct binary {
	char sign;
	uint8_t precedence, op;
} binaries[] = {
	{ '|', 1, PT_OP_OR },	    { '^', 2, PT_OP_XOR },	{ '&', 3, PT_OP_AND },
	{ '<', 4, PT_OP_LESS },	    { '>', 4, PT_OP_GREATER },	{ '+', 5, PT_OP_ADD },
	{ '-', 5, PT_OP_SUBTRACT }, { '*', 6, PT_OP_MULTIPLY }, { '/', 6, PT_OP_DIVIDE },
	{ '%', 6, PT_OP_MODULO },
};

static const struct function {
	char name[sizeof("strcmp_cpuid_str")];
	uint8_t op;
} functions[] = {
	{ "min", PT_OP_MIN },
	{ "max", PT_OP_MAX },
	{ "d_ratio", PT_OP_D_RATIO },
	{ "scaled", PT_OP_SCALED },
	{ "source_count", PT_OP_SOURCE_COUNT },
	{ "aggr_nr", PT_OP_AGGR_NR },
	{ "has_event", PT_OP_HAS_EVENT },
	{ "strcmp_cpuid_str", PT_OP_CPUID },
};

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool is_name_char(char c)
{
	c = pt_lower(c);
	return (c >= 'a' && c <= 'z') || is_digit(c) || c == '_' || c == '.' || c == ':' ||
	       c == '@' || c == '?';
}

static bool is_escapable(char c)
{
	return c == '-' || c == ',' || c == '=';
}

static bool is_escape(const char *at)
{
	return at[0] == '\\' && is_escapable(at[1]);
}

/* Between a pair of @, Linux's own files sometimes leave the backslashes out. */
static size_t terms_length(const char *at)
{
	size_t len = 1;

	while (at[len] != '@') {
		if (!is_name_char(at[len]) && !is_escapable(at[len]) && !is_escape(at + len))
			return 1;
		len++;
	}
	return len + 1;
}

static size_t word_length(const char *at)
{
	size_t len = 0;

	for (;;) {
		if (at[len] == '@')
			len += terms_length(at + len);
		else if (is_name_char(at[len]))
			len++;
		else if (is_escape(at + len))
			len += 2;
		else
			return len;
	}
}

static size_t digits_length(const char *at)
{
	size_t len = 0;

	while (is_digit(at[len]))
		len++;
	return len;
}

static size_t number_length(const char *at)
{
	size_t len = digits_length(at);
	size_t exponent;

	if (at[len] == '.' && (len || is_digit(at[1])))
		len += 1 + digits_length(at + len + 1);
	if (!len || at[len] != 'e')
		return len;
	exponent = len + 1 + (at[len + 1] == '-');
	return is_digit(at[exponent]) ? exponent + digits_length(at + exponent) : len;
}

static char peek(struct parser *p)
{
	while (*p->at == ' ' || (*p->at >= '\t' && *p->at <= '\r'))
		p->at++;
	return *p->at;
}

static bool word_is(const char *at, size_t len, const char *word)
{
	return !strncmp(at, word, len) && !word[len];
}

static bool take_keyword(struct parser *p, const char *keyword)
{
	size_t len = peek(p) ? word_length(p->at) : 0;

	if (!word_is(p->at, len, keyword))
		return false;
	p->at += len;
	return true;
}

static int unexpected(struct parser *p, const char *wanted)
{
	int len;

	if (!peek(p))
		return pt_fail(-EINVAL, "the formula ends where %s should be", wanted);
	len = (int)word_length(p->at) ?: 1;
	while ((p->at[len] & 0xc0) == 0x80)
		len++;
	return pt_fail(-EINVAL, "'%.*s' at column %d of the formula, where %s should be", len,
		       p->at, (int)(p->at - p->text) + 1, wanted);
}

static int expect(struct parser *p, char sign)
{
	if (peek(p) != sign)
		return unexpected(p, (char[]){ '\'', sign, '\'', '\0' });
	p->at++;
	return 0;
}

/* Like all that parse below, this gives a node's index or a negative errno. */
static int add_node(struct parser *p, struct pt_node node)
{
	struct pt_node *added = pt_append(&p->nodes, &p->nr_nodes);

	if (!added)
		return -ENOMEM;
	*added = node;
	return p->nr_nodes - 1;
}

static void spell_name(char *name, const char *at, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (at[i] != '\\')
			*name++ = (char)(at[i] == '@' ? '/' : at[i]);
	*name = '\0';
}

/* The longest known name that runs on through bare hyphens, or else the first word. */
static size_t name_length(struct parser *p, size_t len)
{
	char name[NAME_MAX_LEN];
	size_t known = len;

	for (int i = 0; p->is_name && i < MAX_HYPHENS && p->at[len] == '-'; i++) {
		size_t more = word_length(p->at + len + 1);

		len += 1 + more;
		if (!more || len >= sizeof(name))
			break;
		spell_name(name, p->at, len);
		if (p->is_name(p->context, name))
			known = len;
	}
	return known;
}

static int take_text(struct parser *p, enum pt_op op, size_t len)
{
	char *text = pt_alloc(p->arena, len + 1, 1);

	if (!text)
		return -ENOMEM;
	spell_name(text, p->at, len);
	p->at += len;
	return add_node(p, (struct pt_node){ .op = op, .text = text });
}

static int parse_number(struct parser *p, size_t len)
{
	double number = 0;

	/* strtod() is many pages of libc that the usual run need not fault in. */
	if (len <= EXACT_DIGITS && digits_length(p->at) == len) {
		for (size_t i = 0; i < len; i++)
			number = number * 10 + (p->at[i] - '0');
	} else {
		number = pt_strtod(p->at, NULL);
	}
	if (!isfinite(number))
		return unexpected(p, "a smaller number");
	p->at += len;
	return add_node(p, (struct pt_node){ .op = PT_OP_NUMBER, .number = number });
}

static int parse_conditional(struct parser *p);
static int parse_binary(struct parser *p, int precedence);

/* The one argument of has_event() and its like, where a hyphen can only be part of the name. */
static int parse_name_argument(struct parser *p, enum pt_op op)
{
	size_t len = peek(p) ? word_length(p->at) : 0;

	if (!len)
		return unexpected(p, "a name");
	while (p->at[len] == '-')
		len += 1 + word_length(p->at + len + 1);
	return take_text(p, op, len);
}

static int parse_two_arguments(struct parser *p, enum pt_op op)
{
	int first = parse_binary(p, 1);
	int second = first < 0 ? first : expect(p, ',');

	if (!second)
		second = parse_binary(p, 1);
	return second < 0 ? second : add_node(p, (struct pt_node){ op, { first, second } });
}

static int parse_call(struct parser *p, enum pt_op op)
{
	int node = expect(p, '(');

	if (!node)
		node = pt_op_arity(op) ? parse_two_arguments(p, op) : parse_name_argument(p, op);
	return node < 0 ? node : expect(p, ')') ?: node;
}

static int parse_word(struct parser *p)
{
	size_t len = word_length(p->at);
	size_t number = number_length(p->at);
	const struct function *function;

	if (!len || word_is(p->at, len, "if") || word_is(p->at, len, "else"))
		return unexpected(p, "a name or a number");
	if (number >= len)
		return parse_number(p, number);
	if (take_keyword(p, "NaN"))
		return add_node(p, (struct pt_node){ .op = PT_OP_MISSING,
						     .text = "its formula gives no value here" });
	pt_for_each(function, functions, ARRAY_SIZE(functions)) {
		if (word_is(p->at, len, function->name)) {
			p->at += len;
			return parse_call(p, function->op);
		}
	}
	return take_text(p, PT_OP_NAME, name_length(p, len));
}

static int parse_operand(struct parser *p);

static int parse_nested_operand(struct parser *p)
{
	int node;

	switch (peek(p)) {
	case '-':
		p->at++;
		node = parse_operand(p);
		return node < 0 ? node : add_node(p, (struct pt_node){ PT_OP_NEGATE, { node } });
	case '(':
		p->at++;
		node = parse_conditional(p);
		return node < 0 ? node : expect(p, ')') ?: node;
	case '#':
		if (!word_length(p->at + 1))
			return unexpected(p, "a name or a number");
		return take_text(p, PT_OP_MACHINE, 1 + word_length(p->at + 1));
	default:
		return parse_word(p);
	}
}

static int nest(struct parser *p, int (*parse)(struct parser *p))
{
	int node;

	if (p->nesting == PT_FORMULA_MAX_NESTING)
		return pt_fail(-E2BIG, "the formula nests more than %d deep",
			       PT_FORMULA_MAX_NESTING);
	p->nesting++;
	node = parse(p);
	p->nesting--;
	return node;
}

static int parse_operand(struct parser *p)
{
	return nest(p, parse_nested_operand);
}

static const struct binary *peek_binary(struct parser *p)
{
	const struct binary *binary;
	char sign = peek(p);

	pt_for_each(binary, binaries, ARRAY_SIZE(binaries)) {
		if (binary->sign == sign)
			return binary;
	}
	return NULL;
}

static int parse_binary(struct parser *p, int precedence)
{
	int left = parse_operand(p);

	while (left >= 0) {
		const struct binary *binary = peek_binary(p);
		int right;

		if (!binary || binary->precedence < precedence)
			break;
		p->at++;
		right = parse_binary(p, binary->precedence + 1);
		if (right < 0)
			return right;
		left = add_node(p, (struct pt_node){ binary->op, { left, right } });
	}
	return left;
}

static int parse_conditional(struct parser *p)
{
	int then = parse_binary(p, 1);
	int condition, otherwise;

	if (then < 0 || !take_keyword(p, "if"))
		return then;
	condition = parse_binary(p, 1);
	if (condition < 0)
		return condition;
	if (!take_keyword(p, "else"))
		return unexpected(p, "'else'");
	otherwise = nest(p, parse_conditional);
	if (otherwise < 0)
		return otherwise;
	return add_node(p, (struct pt_node){ PT_OP_IF, { condition, then, otherwise } });
}

static int parse_whole(struct parser *p, struct pt_formula *formula)
{
	int root = parse_conditional(p);

	if (root < 0)
		return root;
	if (peek(p))
		return unexpected(p, "an operator");
	formula->nodes = pt_alloc(p->arena, p->nr_nodes, sizeof(*p->nodes));
	if (!formula->nodes)
		return -ENOMEM;
	memcpy(formula->nodes, p->nodes, p->nr_nodes * sizeof(*p->nodes));
	formula->nr_nodes = p->nr_nodes;
	return 0;
}

int pt_formula_parse(struct pt_arena *arena, const char *text, pt_name_test *is_name, void *context,
		     struct pt_formula *formula)
{
	struct parser parser = { arena, text, text, is_name, context };
	int err;

	if (strnlen(text, PT_FORMULA_MAX + 1) > PT_FORMULA_MAX)
		return pt_fail(-E2BIG, "the formula is longer than %d characters", PT_FORMULA_MAX);
	err = parse_whole(&parser, formula);
	free(parser.nodes);
	return err;
}
