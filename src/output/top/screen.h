/* The terminal, through ncurses. There is one, and it is restored however the program ends. */
#pragma once

#define NCURSES_NOMACROS
#include <curses.h>
#include <string.h>

#include "output/terminal.h"

#define KEY_ESCAPE 27
#define KEY_CONTROL(letter) ((letter)&0x1f)

/* Says why screen_open() would fail. */
int screen_check(void);
/* Returns the descriptor that is readable when a key has been pressed, or a negative errno. */
int screen_open(void);
void screen_close(void);

/* Follows a change of the terminal's size. */
void screen_resize(void);
const struct terminal *screen_terminal(void);

struct key {
	wint_t code;
	bool is_special; /* the code is one of ncurses' KEY_ values, and not a character */
};

static inline bool key_is_char(struct key key, const char *any_of)
{
	return !key.is_special && key.code && key.code < 0x80 && strchr(any_of, (int)key.code);
}

static inline bool key_is_special(struct key key, wint_t code)
{
	return key.is_special && key.code == code;
}

static inline bool key_is_enter(struct key key)
{
	return key_is_char(key, "\n\r") || key_is_special(key, KEY_ENTER);
}

/* Does not wait. */
bool screen_read_key(struct key *key);

/* Starts a line, filled with that background (A_REVERSE, say). */
void screen_line(int y, attr_t background);
/* Continues the line with text that is fit for the terminal, cut at the right edge. */
void screen_put(enum ink ink, const char *text);
/* The same, for text from terminal_put(). */
void screen_put_inked(const char *text);
/* The same, for any text. */
void screen_printf(enum ink ink, const char *format, ...) __attribute__((format(printf, 2, 3)));
