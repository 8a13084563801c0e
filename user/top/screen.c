// SPDX-License-Identifier: GPL-2.0
#define NCURSES_WIDECHAR 1
#include "top/screen.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wchar.h>

#include "util/alloc.h"
#include "util/escape.h"

#define ESCAPE_DELAY_MS 100
#define CUT_MARK L"…"

static SCREEN *screen;
static int real_errors = -1;

static void hold_errors(void)
{
	int held __close = memfd_create("errors", MFD_CLOEXEC);

	real_errors = held < 0 ? -1 : dup(STDERR_FILENO);
	if (real_errors >= 0)
		dup2(held, STDERR_FILENO);
}

static void release_errors(void)
{
	char bytes[BUFSIZ];
	ssize_t size;

	if (real_errors < 0)
		return;
	lseek(STDERR_FILENO, 0, SEEK_SET);
	while ((size = read(STDERR_FILENO, bytes, sizeof(bytes))) > 0 &&
	       write(real_errors, bytes, size) == size)
		continue;
	dup2(real_errors, STDERR_FILENO);
	close(real_errors);
}

int screen_open(void)
{
	screen = newterm(NULL, stdout, stdin);
	if (!screen || !tigetstr("cup")) {
		if (screen)
			screen_close();
		return fail("TERM=%s is no terminal that can be drawn on; try TERM=xterm",
			    getenv("TERM") ?: "");
	}
	hold_errors();
	cbreak();
	noecho();
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	if (start_color() == OK && use_default_colors() == OK) {
		init_pair(PAIR_NUMBER(STYLE_BUSY), COLOR_GREEN, -1);
		init_pair(PAIR_NUMBER(STYLE_WAITING), COLOR_CYAN, -1);
		init_pair(PAIR_NUMBER(STYLE_REMARK), COLOR_YELLOW, -1);
	}
	return 0;
}

void screen_close(void)
{
	endwin();
	delscreen(screen);
	release_errors();
}

/* Terminals differ on where a character of no width goes, so each takes a cell of its own. */
static wchar_t *printable(const char *text)
{
	char *safe __free = escape_terminal(text, strlen(text));
	wchar_t *wide = xcalloc(strlen(safe) + 1, sizeof(*wide)), *out = wide;

	for (const char *in = safe; *in; out++) {
		int size = mbtowc(out, in, MB_CUR_MAX);

		if (size < 0 || wcwidth(*out) <= 0)
			*out = L'?';
		in += size < 0 ? 1 : size;
	}
	return wide;
}

int screen_text_width(const char *text)
{
	wchar_t *wide __free = printable(text);

	return wcswidth(wide, wcslen(wide));
}

void screen_text(int y, int x, int width, enum fit fit, const char *text)
{
	wchar_t *wide __free = printable(text);
	wchar_t *first = wide, *end = wide + wcslen(wide);
	int used = wcswidth(wide, end - wide);
	bool is_cut = used > width;

	if (width <= 0 || move(y, x) == ERR)
		return;
	while (used > width - is_cut)
		used -= wcwidth(fit == FIT_TAIL ? *first++ : *--end);
	used += is_cut;
	printw("%*s", fit == FIT_RIGHT ? width - used : 0, "");
	if (is_cut && fit == FIT_TAIL)
		addwstr(CUT_MARK);
	*end = L'\0';
	addwstr(first);
	if (is_cut && fit != FIT_TAIL)
		addwstr(CUT_MARK);
	printw("%*s", fit == FIT_RIGHT ? 0 : width - used, "");
}

int screen_paragraph(struct area area, const char *text)
{
	int count = 0;

	for (; *text; count++) {
		size_t whole = strcspn(text, "\n"), length = whole;
		char *line __free = NULL;

		/* The last line shows that more would follow. */
		if (whole > (size_t)area.width && count + 1 != area.height) {
			const char *space = memrchr(text, ' ', area.width + 1);

			length = space && space > text ? space - text : area.width;
		}
		line = xstrndup(text, length);
		if (count < area.height)
			screen_text(area.top + count, area.left, area.width, FIT_LEFT, line);
		text += length + (text[length] == ' ' || text[length] == '\n');
	}
	return count;
}
