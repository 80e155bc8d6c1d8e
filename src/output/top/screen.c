#include "output/top/screen.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/log.h"
#include "base/name.h"

#define ESCAPE_DELAY_MS 25
#define SGR_BLACK 30

/* Static, as ncurses' own state is, and so that a signal handler can reach it. */
static SCREEN *screen;
static pid_t owner; /* a forked child that dies must leave the screen alone */
static FILE *keyboard;
static struct terminal terminal;
static bool shows_colour;
static attr_t line_background;
static size_t line_room;

static void restore(void)
{
	if (screen && getpid() == owner)
		endwin();
}

static void restore_and_die(int signal)
{
	restore();
	raise(signal);
}

static void restore_on_any_exit(void)
{
	static const int fatal[] = { SIGQUIT, SIGILL,  SIGABRT, SIGBUS,	 SIGFPE, SIGSEGV,
				     SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGXFSZ };
	const struct sigaction once = { .sa_handler = restore_and_die, .sa_flags = SA_RESETHAND };

	for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++)
		sigaction(fatal[i], &once, NULL);
	at_quick_exit(restore);
}

int screen_check(void)
{
	if (!isatty(STDOUT_FILENO))
		return log_error(-ENOTTY, "top needs a terminal; for a file or a pipe, use "
					  "'cycbpf -p PID' or 'cycbpf report FILE'");
	return 0;
}

/* Each of the eight colours gets the pair that is numbered one above it. */
static void choose_colours(void)
{
	shows_colour = terminal.colour && has_colors() && start_color() == OK &&
		       use_default_colors() == OK;
	for (short colour = COLOR_BLACK; shows_colour && colour <= COLOR_WHITE; colour++)
		init_pair((short)(colour + 1), colour, -1);
	/* Bold still marks things where there is no colour. */
	terminal.colour = true;
}

int screen_open(void)
{
	/* Not stdin, which may have brought the profile. */
	keyboard = fopen("/dev/tty", "re");
	if (!keyboard)
		return log_error(-errno, "cannot read the keyboard: %s", strerror(errno));
	owner = getpid();
	screen = newterm(NULL, stdout, keyboard);
	if (!screen || !tigetstr("cup")) {
		screen_close();
		return log_error(-ENOTTY, "cannot draw on a terminal of type '%s'; try TERM=xterm",
				 g_getenv("TERM") ?: "");
	}
	restore_on_any_exit();
	terminal = terminal_of(stdout);
	choose_colours();
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	screen_resize();
	return fileno(keyboard);
}

void screen_close(void)
{
	restore();
	g_clear_pointer(&screen, delscreen);
	g_clear_pointer(&keyboard, fclose);
}

void screen_resize(void)
{
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resizeterm(size.ws_row, size.ws_col);
	terminal.lines = LINES;
	/* Tables are laid out for no less, and then cut at the edge. */
	terminal.columns = MAX(COLS, 40);
}

const struct terminal *screen_terminal(void)
{
	return &terminal;
}

bool screen_read_key(struct key *key)
{
	int kind = get_wch(&key->code);

	key->is_special = kind == KEY_CODE_YES;
	return kind != ERR;
}

void screen_line(int y, attr_t background)
{
	line_background = background;
	line_room = move(y, 0) == OK ? COLS : 0;
	attr_set(A_NORMAL, 0, NULL);
	if (line_room)
		hline(' ' | background, COLS);
}

/* Takes up the numbers of an escape sequence "ESC [ 1 ; 31 m", and returns what follows it. */
static const char *set_rendition(const char *sequence)
{
	attr_t attributes = line_background;
	char *at = (char *)sequence + 1;
	short pair = 0;

	do {
		long code = strtol(at + 1, &at, 10);

		attributes |= code == 1 ? A_BOLD : code == 2 ? A_DIM : A_NORMAL;
		if (code >= SGR_BLACK && shows_colour)
			pair = (short)(code - SGR_BLACK + 1);
	} while (*at == ';');
	if (line_background & A_REVERSE)
		attr_set(attributes & ~A_DIM, 0, NULL);
	else
		attr_set(attributes, pair, NULL);
	return at + 1;
}

void screen_put_inked(const char *text)
{
	attr_set(line_background, 0, NULL);
	while (*text && line_room) {
		g_autofree char *run = g_strndup(text, strcspn(text, "\033"));
		g_autofree char *shown = name_cut(run, line_room);

		addstr(shown);
		line_room -= MIN(line_room, name_width(run));
		text += strlen(run);
		if (*text)
			text = set_rendition(text);
	}
}

void screen_put(enum ink ink, const char *text)
{
	char *inked = NULL;
	size_t size;
	FILE *out = open_memstream(&inked, &size);

	terminal_put(out, &terminal, ink, text);
	fclose(out);
	screen_put_inked(inked);
	free(inked);
}

void screen_printf(enum ink ink, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *raw = g_strdup_vprintf(format, args);
	va_end(args);

	g_autofree char *text = terminal_text(&terminal, raw);

	screen_put(ink, text);
}
