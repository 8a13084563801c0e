/* SPDX-License-Identifier: GPL-2.0 */
/* The words of an expression. */
#ifndef ORACTL_COMPILE_LEXER_H
#define ORACTL_COMPILE_LEXER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/error.h"

enum token_kind {
	TOKEN_END,
	TOKEN_NAME,
	TOKEN_NUMBER,
	TOKEN_STRING,
	TOKEN_SYMBOL,
	TOKEN_INVALID,
};

struct token {
	enum token_kind kind;
	const char *start;
	size_t length;
	int64_t number;
	bool is_time;
	const char *complaint; /* for TOKEN_INVALID */
};

/* The first token of @text. */
struct token token_at(const char *text);

static inline struct token token_after(const struct token *token)
{
	return token_at(token->start + token->length);
}

bool token_is(const struct token *token, const char *word);

/* The text that a TOKEN_STRING stands for. Allocated. */
char *token_string(const struct token *token);

/* Records a failure that shows the expression, with a caret under @at. */
void error_record_at(const char *expression, const char *at, const char *format, ...)
	__printf_like(3, 4);

#endif
