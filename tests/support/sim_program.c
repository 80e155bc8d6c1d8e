/* Reads a simulated program, lays it out as x86-64 code, and runs it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/sim.h"

#define FIRST_ADDRESS 0x1000
#define NOP 0x90
#define RET 0xc3
#define CALL "\xe8"
#define JMP "\xe9"
#define JNE "\x0f\x85"
#define JUMP_LENGTH 5
#define DEEPEST_CALL 200

enum verb {
	FN,
	WORK,
	LOOP,
	FOR,
	WHILE,
	TANGLE,
	IF,
	COLD,
	BREAK,
	CALL_OF,
	STOP,
	BLIND,
	NR_VERBS
};

static const struct {
	const char *name;
	int nr_words;
	bool has_body;
} verbs[NR_VERBS] = {
	{ "fn", 1, true },     { "work", 2, false },  { "loop", 1, true },  { "for", 1, true },
	{ "while", 1, true },  { "tangle", 1, true }, { "if", 1, true },    { "cold", 1, true },
	{ "break", 1, false }, { "call", 2, false },  { "stop", 0, false }, { "blind", 0, false },
};

struct number {
	char form;
	double a, b;
};

struct statement {
	enum verb verb;
	const char *name;
	struct number first, second;
	bool is_blind;
	struct statement *body, *next;
	struct statement *other;	      /* the callee, or the loop that a break leaves */
	uint32_t start, top, test, back, end; /* addresses; `back` is a jump after the body */
	uint32_t loop, nr_active;
};

struct machine {
	struct sim_program *program;
	GPtrArray *statements, *cold;
	GHashTable *functions;
	char **token;
	GRand *random;
	uint32_t depth;
};

static struct number parse_number(const char *text)
{
	struct number number = { .form = *text };
	char *end;

	number.a = strtod(text + (*text == '~'), &end);
	if (*text != '~' && *text != 'a') {
		number.form = *end;
		number.b = *end ? strtod(end + 1, NULL) : 0;
	}
	return number;
}

static double draw(struct machine *machine, struct number *number, double argument)
{
	switch (number->form) {
	case '-':
		return g_rand_int_range(machine->random, (int)number->a, (int)number->b + 1);
	case '|':
		return g_rand_boolean(machine->random) ? number->a : number->b;
	case '~':
		return 1 + floor(log(1 - g_rand_double(machine->random)) / log(1 - 1 / number->a));
	case '!':
		return number->b = number->b > 1 ? number->b - 1 : number->a;
	case 'a':
		return argument;
	default:
		return number->a;
	}
}

static const char *next_token(struct machine *machine)
{
	while (*machine->token && !**machine->token)
		machine->token++;
	return *machine->token ? *machine->token++ : "}";
}

static bool is_loop(const struct statement *statement)
{
	return statement->verb >= LOOP && statement->verb <= TANGLE;
}

static struct statement *parse(struct machine *machine, struct statement *loop)
{
	struct statement *first = NULL, **link = &first;
	bool is_blind = false;

	for (const char *word; strcmp(word = next_token(machine), "}") != 0;) {
		struct statement *statement = g_new0(struct statement, 1);

		g_ptr_array_add(machine->statements, statement);
		while (strcmp(verbs[statement->verb].name, word) != 0)
			if (++statement->verb == NR_VERBS)
				g_error("unknown statement '%s'", word);
		statement->is_blind = is_blind;
		statement->other = loop;
		is_blind = statement->verb == BLIND;
		if (verbs[statement->verb].nr_words > 0) {
			statement->name = next_token(machine);
			statement->first = parse_number(statement->name);
		}
		if (verbs[statement->verb].nr_words > 1)
			statement->second = parse_number(next_token(machine));
		if (verbs[statement->verb].has_body && !strcmp(next_token(machine), "{"))
			statement->body = parse(machine, is_loop(statement) ? statement : loop);
		if (statement->verb == FN)
			g_hash_table_insert(machine->functions, (void *)statement->name, statement);
		*link = statement;
		link = &statement->next;
	}
	return first;
}

static uint32_t here(const struct machine *machine)
{
	return machine->program->code->len;
}

static void emit_bytes(struct machine *machine, uint8_t byte, uint32_t count)
{
	while (count--)
		g_byte_array_append(machine->program->code, &byte, 1);
}

/* Returns its address. */
static uint32_t emit_branch(struct machine *machine, const char *opcode, uint32_t target)
{
	uint32_t at = here(machine);
	uint32_t distance = GUINT32_TO_LE(target - (at + strlen(opcode) + sizeof(distance)));

	g_byte_array_append(machine->program->code, (const uint8_t *)opcode, strlen(opcode));
	g_byte_array_append(machine->program->code, (const uint8_t *)&distance, sizeof(distance));
	return at;
}

/* A comparison, then the branch. */
static void emit_test(struct machine *machine, struct statement *statement, uint32_t target)
{
	emit_bytes(machine, NOP, 1);
	statement->test = emit_branch(machine, JNE, target);
}

static void emit(struct machine *machine, struct statement *statement);

static void emit_loop(struct machine *machine, struct statement *loop)
{
	emit_bytes(machine, NOP, 1);
	if (loop->verb == FOR)
		emit_branch(machine, JMP, loop->test - 1);
	if (loop->verb == TANGLE)
		emit_branch(machine, JNE, loop->body->end);
	loop->top = here(machine);
	if (loop->verb == WHILE)
		emit_test(machine, loop, loop->end);
	emit(machine, loop->body);
	if (loop->verb == WHILE)
		loop->back = emit_branch(machine, JMP, loop->top);
	else
		emit_test(machine, loop, loop->top);
}

/* Targets that lie ahead are those of the pass before, so code is emitted twice. */
static void emit(struct machine *machine, struct statement *statement)
{
	for (; statement; statement->end = here(machine), statement = statement->next) {
		statement->start = here(machine);
		if (is_loop(statement)) {
			emit_loop(machine, statement);
		} else if (statement->verb == WORK || statement->verb == STOP) {
			emit_bytes(machine, NOP, MAX(statement->first.a, 1));
		} else if (statement->verb == IF) {
			emit_test(machine, statement, statement->end);
			emit(machine, statement->body);
		} else if (statement->verb == COLD) {
			emit_test(machine, statement, statement->top);
			g_ptr_array_add(machine->cold, statement);
		} else if (statement->verb == BREAK) {
			emit_test(machine, statement, statement->other->end);
		} else if (statement->verb == CALL_OF) {
			statement->other = g_hash_table_lookup(machine->functions, statement->name);
			emit_branch(machine, CALL, statement->other->start);
		}
	}
}

static void add_function(struct machine *machine, const char *name, const char *suffix,
			 uint32_t start)
{
	g_autofree char *full = g_strconcat(name, suffix, NULL);
	struct function function = { start, here(machine) - start,
				     .name = g_string_chunk_insert(machine->program->names, full) };

	if (function.size)
		g_array_append_val(machine->program->functions, function);
	emit_bytes(machine, 0xcc, 16);
}

static void emit_program(struct machine *machine, struct statement *functions)
{
	g_byte_array_set_size(machine->program->code, 0);
	g_array_set_size(machine->program->functions, 0);
	emit_bytes(machine, 0, FIRST_ADDRESS);
	emit_branch(machine, CALL, functions->start);
	emit_branch(machine, JMP, FIRST_ADDRESS);
	add_function(machine, "start", "", FIRST_ADDRESS);
	for (struct statement *function = functions; function; function = function->next) {
		function->start = here(machine);
		emit(machine, function->body);
		function->back = here(machine);
		emit_bytes(machine, RET, 1);
		add_function(machine, function->name, "", function->start);
		function->end = here(machine);
		for (uint32_t i = 0; i < machine->cold->len; i++) {
			struct statement *cold = machine->cold->pdata[i];

			cold->top = here(machine);
			emit(machine, cold->body);
			cold->back = emit_branch(machine, JMP, cold->end);
		}
		g_ptr_array_set_size(machine->cold, 0);
		add_function(machine, function->name, ".cold", function->end);
	}
}

static void add_step(struct machine *machine, struct sim_step step)
{
	machine->program->cycles += step.cycles;
	machine->program->taken += step.to != 0;
	g_array_append_val(machine->program->steps, step);
}

static void jump(struct machine *machine, uint32_t from, uint32_t to)
{
	add_step(machine, (struct sim_step){ from, from, to, 1, true, false });
}

static bool test(struct machine *machine, const struct statement *statement, bool taken,
		 uint32_t target)
{
	add_step(machine, (struct sim_step){ statement->test - 1, statement->test,
					     taken ? target : 0, 1, true, statement->is_blind });
	return taken;
}

static bool chance(struct machine *machine, const struct statement *statement)
{
	return g_rand_double(machine->random) < statement->first.a;
}

static bool run(struct machine *machine, struct statement *statement, double argument);

/* Returns the iterations. */
static double run_loop(struct machine *machine, struct statement *loop, double argument)
{
	double trips = draw(machine, &loop->first, argument), done = 0;
	struct statement *body = loop->body;

	add_step(machine, (struct sim_step){ loop->start, loop->start, .cycles = 1 });
	if (loop->verb == FOR)
		jump(machine, loop->start + 1, loop->test - 1);
	if (loop->verb == TANGLE) {
		body = g_rand_boolean(machine->random) ? body : body->next;
		jump(machine, loop->start + 1, body == loop->body ? 0 : loop->body->end);
	}
	for (;; body = loop->body) {
		if (loop->verb == WHILE && test(machine, loop, done >= trips, loop->end))
			return done;
		if (loop->verb == FOR && !test(machine, loop, done < trips, loop->top))
			return done;
		done++;
		if (!run(machine, body, argument))
			return done;
		if (loop->verb == WHILE)
			jump(machine, loop->back, loop->top);
		else if (loop->verb != FOR && !test(machine, loop, done < trips, loop->top))
			return done;
	}
}

static void visit(struct machine *machine, struct statement *loop, double argument)
{
	struct sim_loop *truth =
		&g_array_index(machine->program->loops, struct sim_loop, loop->loop);
	/* What leads into the loop is not of it. */
	double before = machine->program->cycles + 1 + (loop->verb == FOR || loop->verb == TANGLE);
	double taken = machine->program->taken;

	loop->nr_active++;
	truth->visits++;
	truth->iterations += run_loop(machine, loop, argument);
	if (--loop->nr_active)
		return;
	truth->cycles += machine->program->cycles - before;
	truth->taken += machine->program->taken - taken;
}

static void call(struct machine *machine, uint32_t from, struct statement *function,
		 double argument)
{
	if (++machine->depth > DEEPEST_CALL)
		g_error("%s recurses too deeply", function->name);
	jump(machine, from, function->start);
	run(machine, function->body, argument);
	jump(machine, function->back, from + JUMP_LENGTH);
	machine->depth--;
}

/* Returns false after a break. */
static bool run(struct machine *machine, struct statement *at, double argument)
{
	for (; at; at = at->next) {
		if (is_loop(at)) {
			visit(machine, at, argument);
		} else if (at->verb == WORK || at->verb == STOP) {
			add_step(machine,
				 (struct sim_step){ at->start, at->end - 1, 0,
						    MAX(draw(machine, &at->second, argument),
							at->verb == STOP),
						    false, at->verb == STOP });
		} else if (at->verb == IF) {
			if (!test(machine, at, !chance(machine, at), at->end) &&
			    !run(machine, at->body, argument))
				return false;
		} else if (at->verb == COLD && test(machine, at, chance(machine, at), at->top)) {
			if (!run(machine, at->body, argument))
				return false;
			jump(machine, at->back, at->end);
		} else if (at->verb == BREAK) {
			if (test(machine, at, chance(machine, at), at->other->end))
				return false;
		} else if (at->verb == CALL_OF) {
			call(machine, at->start, at->other, draw(machine, &at->second, argument));
		}
	}
	return true;
}

static void list_loops(struct machine *machine)
{
	const char *function = "";

	for (uint32_t i = 0; i < machine->statements->len; i++) {
		struct statement *statement = machine->statements->pdata[i];
		struct sim_loop loop = { .first = statement->top, .last = statement->end - 1 };

		function = statement->verb == FN ? statement->name : function;
		if (statement->verb == BREAK && statement->is_blind)
			g_array_index(machine->program->loops, struct sim_loop,
				      statement->other->loop)
				.is_blind = true;
		if (!is_loop(statement))
			continue;
		loop.is_blind = statement->is_blind;
		g_snprintf(loop.name, sizeof(loop.name), "%s: %s %s", function,
			   verbs[statement->verb].name, statement->name);
		statement->loop = machine->program->loops->len;
		g_array_append_val(machine->program->loops, loop);
	}
}

struct sim_program *sim_run(const char *text, uint32_t nr_steps)
{
	struct sim_program *program = g_new(struct sim_program, 1);
	g_auto(GStrv) tokens = g_strsplit(text, " ", 0);
	g_autoptr(GPtrArray) statements = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) cold = g_ptr_array_new();
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct machine machine = { program, statements, cold, names, tokens, random, 0 };
	struct statement *functions = parse(&machine, NULL);

	if (!functions)
		g_error("a program needs a function");
	*program = (struct sim_program){
		.code = g_byte_array_new(),
		.functions = g_array_new(false, false, sizeof(struct function)),
		.names = g_string_chunk_new(1024),
		.steps = g_array_new(false, false, sizeof(struct sim_step)),
		.loops = g_array_new(false, false, sizeof(struct sim_loop)),
	};
	emit_program(&machine, functions);
	emit_program(&machine, functions);
	list_loops(&machine);
	while (program->steps->len < nr_steps) {
		call(&machine, FIRST_ADDRESS, functions, 0);
		jump(&machine, FIRST_ADDRESS + JUMP_LENGTH, FIRST_ADDRESS);
	}
	return program;
}

void sim_free(struct sim_program *program)
{
	g_byte_array_unref(program->code);
	g_array_unref(program->functions);
	g_string_chunk_free(program->names);
	g_array_unref(program->steps);
	g_array_unref(program->loops);
	g_free(program);
}
