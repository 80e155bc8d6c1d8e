#include "binary/dwarf_lines.h"

#include <dwarf.h>
#include <string.h>

#include "binary/symbols.h"

#define MAX_DIE_DEPTH 512
#define UNKNOWN_NAME "??"

/* A call that was inlined. `call` is the index + 1 of one, or 0 for the function itself. */
struct call {
	const char *callee, *file;
	uint32_t line, outer_call, depth;
};

/* The functions of the image that one compilation unit describes, and what it says of them. */
struct unit {
	struct image *image;
	Dwarf_Die die;
	Dwarf_Files *files;
	GHashTable *paths;  /* libdw's file names -> the image's */
	GHashTable *names;  /* and the same for the names of functions */
	GHashTable *owners; /* struct known_function -> for each of its bytes, the innermost call */
	GArray *calls;
};

/* Calls visit() for each of the image's functions in each of the DIE's ranges. */
static bool visit_ranges(struct unit *unit, Dwarf_Die *die, uint32_t call,
			 bool (*visit)(struct unit *unit, struct known_function *known,
				       uint64_t start, uint64_t end, uint32_t call))
{
	const GPtrArray *functions = unit->image->functions;
	Dwarf_Addr base, start, end;
	bool any = false;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		/* Code that the linker dropped is left at address 0. */
		for (uint32_t i = image_search(unit->image, start); start && i < functions->len;
		     i++) {
			struct known_function *known = functions->pdata[i];

			if (known->function.address >= end)
				break;
			any |= visit(unit, known, start, end, call);
		}
	}
	return any;
}

/* An inline function is in many units. The first to claim it is the one that the linker kept. */
static bool claim(struct unit *unit, struct known_function *known, uint64_t start G_GNUC_UNUSED,
		  uint64_t end G_GNUC_UNUSED, uint32_t call G_GNUC_UNUSED)
{
	if (known->table.nr_rows || known->function.size > MAX_CODE_SIZE)
		return false;
	g_hash_table_insert(unit->owners, known, NULL);
	return true;
}

static bool is_claimed(struct unit *unit, struct known_function *known,
		       uint64_t start G_GNUC_UNUSED, uint64_t end G_GNUC_UNUSED,
		       uint32_t call G_GNUC_UNUSED)
{
	return g_hash_table_contains(unit->owners, known);
}

static bool paint(struct unit *unit, struct known_function *known, uint64_t start, uint64_t end,
		  uint32_t call)
{
	const struct function *function = &known->function;
	uint32_t *owners;

	if (!g_hash_table_lookup_extended(unit->owners, known, NULL, (void **)&owners))
		return false;
	if (!owners) {
		owners = g_new0(uint32_t, function->size);
		g_hash_table_insert(unit->owners, known, owners);
	}
	end = MIN(end - function->address, function->size);
	for (uint64_t at = MAX(start, function->address) - function->address; at < end; at++)
		owners[at] = call;
	return true;
}

static const char *path_of(struct unit *unit, const char *name)
{
	const char *path = name ? g_hash_table_lookup(unit->paths, name) : NULL;
	Dwarf_Attribute attribute;

	if (path || !name)
		return path;

	const char *folder = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
	g_autofree char *whole = *name != '/' && folder && *folder == '/'
					 ? g_build_filename(folder, name, NULL)
					 : NULL;

	path = image_name(unit->image, whole ? whole : name);
	g_hash_table_insert(unit->paths, (char *)name, (char *)path);
	return path;
}

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *callee_of(struct unit *unit, Dwarf_Die *die)
{
	const char *raw = text_of(die, DW_AT_linkage_name);

	/* In C a linkage name is an internal alias, such as __GI_strlen. */
	if (!raw || !(g_str_has_prefix(raw, "_Z") || g_str_has_prefix(raw, "_R")))
		raw = text_of(die, DW_AT_name);
	if (!raw)
		raw = UNKNOWN_NAME;

	const char *name = g_hash_table_lookup(unit->names, raw);

	if (!name) {
		g_autofree char *demangled = symbol_demangle(raw);

		name = image_name(unit->image, demangled);
		g_hash_table_insert(unit->names, (char *)raw, (char *)name);
	}
	return name;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? 0 : number;
}

static const struct call *call_at(const struct unit *unit, uint32_t call)
{
	return &g_array_index(unit->calls, struct call, call - 1);
}

/* Returns the new call, or 0 if it is of no interest. */
static uint32_t add_call(struct unit *unit, Dwarf_Die *die, uint32_t outer_call)
{
	uint32_t depth = outer_call ? call_at(unit, outer_call)->depth + 1 : 1;

	if (depth > MAX_INLINE_DEPTH || !visit_ranges(unit, die, unit->calls->len + 1, paint))
		return 0;

	const char *file = dwarf_filesrc(unit->files, number_of(die, DW_AT_call_file), NULL, NULL);
	struct call call = { callee_of(unit, die), path_of(unit, file ? file : UNKNOWN_NAME),
			     number_of(die, DW_AT_call_line), outer_call, depth };

	g_array_append_val(unit->calls, call);
	return unit->calls->len;
}

/* GCC puts the code of a lambda or of a local class's method inside the enclosing function. */
static bool may_hold_functions(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_class_type || tag == DW_TAG_union_type || tag == DW_TAG_lexical_block;
}

static void find_calls(struct unit *unit, Dwarf_Die *parent, uint32_t call, bool in_wanted,
		       int depth)
{
	Dwarf_Die die;

	if (depth > MAX_DIE_DEPTH || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram) {
			if (!dwarf_hasattr(&die, DW_AT_declaration))
				find_calls(unit, &die, 0, visit_ranges(unit, &die, 0, is_claimed),
					   depth + 1);
		} else if (tag == DW_TAG_inlined_subroutine && in_wanted) {
			uint32_t inner = add_call(unit, &die, call);

			if (inner)
				find_calls(unit, &die, inner, true, depth + 1);
		} else if (may_hold_functions(tag)) {
			find_calls(unit, &die, call, in_wanted, depth + 1);
		}
	} while (!dwarf_siblingof(&die, &die));
}

static uint64_t address_of(Dwarf_Lines *lines, size_t index)
{
	Dwarf_Addr address = 0;

	dwarf_lineaddr(dwarf_onesrcline(lines, index), &address);
	return address;
}

static size_t first_line_above(Dwarf_Lines *lines, size_t nr, uint64_t address)
{
	size_t low = 0;

	while (low < nr) {
		size_t middle = low + (nr - low) / 2;

		if (address_of(lines, middle) > address)
			nr = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* A row under construction, with its call as the unit numbers it. */
struct row {
	const char *file;
	uint32_t start, line, call;
};

static void read_row(struct unit *unit, Dwarf_Line *line, struct row *row)
{
	bool ends = true;
	int number = 0;

	dwarf_lineendsequence(line, &ends);
	dwarf_lineno(line, &number);
	row->line = ends ? 0 : number;
	row->file = row->line ? path_of(unit, dwarf_linesrc(line, NULL, NULL)) : NULL;
}

/* LLVM gives merged code no line. If it was inlined, the line of the call is still true of it. */
static struct row nearest_line(const struct unit *unit, struct row row)
{
	while (!row.line && row.call) {
		const struct call *call = call_at(unit, row.call);

		row = (struct row){ call->line ? call->file : NULL, row.start, call->line,
				    call->outer_call };
	}
	return row;
}

/* A row begins wherever the line or the innermost call changes. */
static void find_rows(struct unit *unit, const struct function *function, const uint32_t *owners,
		      Dwarf_Lines *lines, size_t nr_lines, GArray *rows)
{
	size_t next = first_line_above(lines, nr_lines, function->address);
	struct row row = { 0 }, last = { 0 };

	while (row.start < function->size) {
		while (next < nr_lines && address_of(lines, next) <= function->address + row.start)
			next++;
		if (next)
			read_row(unit, dwarf_onesrcline(lines, next - 1), &row);

		uint64_t end = next < nr_lines ? address_of(lines, next) - function->address
					       : function->size;

		for (end = MIN(end, function->size); row.start < end;) {
			row.call = owners ? owners[row.start] : 0;

			struct row now = nearest_line(unit, row);

			if (now.file != last.file || now.line != last.line || now.call != last.call)
				g_array_append_val(rows, now);
			last = now;
			while (++row.start < end && (!owners || owners[row.start] == row.call))
				;
		}
	}
}

/* Gives a call, and those around it, their places in a function's table, the outermost first. */
static void number_call(const struct unit *unit, uint32_t call, uint32_t *places, GArray *used)
{
	if (!call || places[call])
		return;
	number_call(unit, call_at(unit, call)->outer_call, places, used);
	g_array_append_val(used, call);
	places[call] = used->len;
}

static struct source_line line_in(const struct unit *unit, const struct line_table *table,
				  const uint32_t *places, const struct row *row)
{
	return (struct source_line){ row->file, row->line,
				     row->call ? call_at(unit, row->call)->callee : NULL,
				     row->call ? &table->lines[places[row->call] - 1] : NULL };
}

/* places has a word for each of the unit's calls, and is all zeros before and after. */
static void fill_table(const struct unit *unit, const GArray *rows, uint32_t *places,
		       struct line_table *table)
{
	g_autoptr(GArray) used = g_array_new(false, false, sizeof(uint32_t));

	for (uint32_t i = 0; i < rows->len; i++)
		number_call(unit, g_array_index(rows, struct row, i).call, places, used);
	table->nr_calls = used->len;
	table->nr_rows = rows->len;
	table->starts = g_new(uint32_t, rows->len);
	table->lines = g_new(struct source_line, used->len + rows->len);
	for (uint32_t i = 0; i < used->len; i++) {
		const struct call *call = call_at(unit, g_array_index(used, uint32_t, i));
		struct row site = { call->file, 0, call->line, call->outer_call };

		table->lines[i] = line_in(unit, table, places, &site);
	}
	for (uint32_t i = 0; i < rows->len; i++) {
		const struct row *row = &g_array_index(rows, struct row, i);

		table->starts[i] = row->start;
		table->lines[used->len + i] = line_in(unit, table, places, row);
	}
	for (uint32_t i = 0; i < used->len; i++)
		places[g_array_index(used, uint32_t, i)] = 0;
}

static void read_unit(struct unit *unit, bool with_inlines)
{
	Dwarf_Lines *lines;
	size_t nr_lines;

	if (!visit_ranges(unit, &unit->die, 0, claim) ||
	    dwarf_getsrclines(&unit->die, &lines, &nr_lines))
		return;
	if (with_inlines && !dwarf_getsrcfiles(&unit->die, &unit->files, NULL))
		find_calls(unit, &unit->die, 0, false, 0);

	g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct row));
	g_autofree uint32_t *places = g_new0(uint32_t, unit->calls->len + 1);
	struct known_function *known;
	GHashTableIter iter;
	uint32_t *owners;

	g_hash_table_iter_init(&iter, unit->owners);
	while (g_hash_table_iter_next(&iter, (void **)&known, (void **)&owners)) {
		g_array_set_size(rows, 0);
		find_rows(unit, &known->function, owners, lines, nr_lines, rows);
		fill_table(unit, rows, places, &known->table);
	}
}

/* libdw inflates every compressed section that it can see. */
Dwarf *dwarf_lines_open(const struct elf_file *file)
{
	static const char *const unused[] = { ".debug_aranges",	 ".debug_frame",   ".debug_loc",
					      ".debug_loclists", ".debug_macinfo", ".debug_macro",
					      ".debug_pubnames", ".debug_types" };
	GElf_Shdr header;

	for (size_t i = 0; i < G_N_ELEMENTS(unused); i++) {
		Elf_Scn *section = elf_file_section(file, unused[i], &header);

		header.sh_type = SHT_NOBITS;
		if (section)
			gelf_update_shdr(section, &header);
	}
	return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

/* Units are asked for their ranges one by one, since clang writes no .debug_aranges. */
void dwarf_lines_read(struct image *image, Dwarf *dwarf, bool with_inlines)
{
	g_autoptr(GHashTable) paths = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) owners = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GArray) calls = g_array_new(false, false, sizeof(struct call));
	struct unit unit = {
		.image = image, .paths = paths, .names = names, .owners = owners, .calls = calls
	};
	uint8_t type;

	for (Dwarf_CU *cu = NULL; !dwarf_get_units(dwarf, cu, &cu, NULL, &type, &unit.die, NULL);) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		read_unit(&unit, with_inlines);
		g_hash_table_remove_all(owners);
		g_hash_table_remove_all(paths);
		g_array_set_size(calls, 0);
	}
}
