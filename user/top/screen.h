/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal, and text on it that stays in its place whatever bytes it has. */
#ifndef ORACTL_TOP_SCREEN_H
#define ORACTL_TOP_SCREEN_H

#include <curses.h>

#define STYLE_TITLE (A_BOLD | A_UNDERLINE)
#define STYLE_BUSY COLOR_PAIR(1)
#define STYLE_WAITING COLOR_PAIR(2)
#define STYLE_REMARK COLOR_PAIR(3)

struct area {
	int top, left, height, width;
};

enum fit {
	FIT_LEFT,
	FIT_RIGHT,
	FIT_TAIL, /* to the left; but if it is too long, it loses its start */
};

/* Until screen_close(), what goes to standard error is held back. */
int screen_open(void);
void screen_close(void);

int screen_text_width(const char *text);

/* Fills exactly that width, in the current attributes. */
void screen_text(int y, int x, int width, enum fit fit, const char *text);

/* Wraps at spaces and newlines. Gives the lines that it needs; a height of 0 only counts. */
int screen_paragraph(struct area area, const char *text);

#endif
