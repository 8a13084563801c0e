// SPDX-License-Identifier: GPL-2.0
#include "target/demangle.h"

#include <ctype.h>
#include <dlfcn.h>
#include <string.h>

#include "target/names.h"
#include "util/alloc.h"

#define MAX_MANGLED 1024
#define MAX_DEMANGLED_BITS 26

/* The words that the demangler prints for codes, and that a mangled name therefore lacks. */
static const char generated_words[] =
	"std allocator basic_string char_traits basic_istream basic_ostream basic_iostream operator "
	"new delete co_await anonymous namespace lambda unnamed type unsigned short long bool void "
	"float double const volatile restrict wchar_t char8_t char16_t char32_t __int128 __float128 "
	"_Float16 _Complex __vector decltype nullptr auto true false non virtual thunk covariant return "
	"TLS init wrapper function for abi noexcept sizeof parm ull transaction clone default arg";

typedef char *demangler(const char *name, char *buffer, size_t *size, int *status);

/* Linking with the library would slow the start of every command. */
static demangler *load_demangler(void)
{
	static _Thread_local demangler *function;
	static _Thread_local bool was_tried;

	if (!was_tried) {
		void *library = dlopen("libstdc++.so.6", RTLD_LAZY);

		function = library ? (demangler *)dlsym(library, "__cxa_demangle") : NULL;
		was_tried = true;
	}
	return function;
}

/* Each reference to an earlier part (S_, S1_, T_) can double the result, and the time it takes. */
static bool is_affordable(const char *name)
{
	size_t length = strlen(name), references = 0;

	if (length > MAX_MANGLED)
		return false;
	for (const char *at = name; (at = strpbrk(at, "ST")); at++)
		references += at[1 + strspn(at + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '_';
	return references < MAX_DEMANGLED_BITS && !(length >> (MAX_DEMANGLED_BITS - references));
}

static void drop_parameters(char *name)
{
	char *at = strrchr(name, ')');

	/* A variable's parentheses are those of its scope: (anonymous namespace)::x. */
	if (!at || strstr(at, "::"))
		return;
	for (size_t depth = 0; at > name; at--) {
		depth += *at == ')';
		if (*at == '(' && !--depth) {
			*at = '\0';
			return;
		}
	}
}

char *demangle_cxx(const char *name)
{
	char *base __free = NULL;
	char *plain = NULL;
	int status;

	if (name_is_mangled(name) && is_affordable(name) && load_demangler()) {
		base = xstrndup(name, name_parse_clone_suffix(name).base_length);
		plain = load_demangler()(base, NULL, NULL, &status);
	}
	if (!plain)
		return xstrdup(name);
	drop_parameters(plain);
	return plain;
}

char *demangle_get_required_substring(const char *pattern)
{
	char *literal __free = xstrndup(pattern, strcspn(pattern, "["));
	const char *longest = "";
	char *rest;

	for (char *character = literal; *character; character++)
		if (!isalnum((unsigned char)*character) && *character != '_')
			*character = ' ';
	for (char *word = strtok_r(literal, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
		if (strlen(word) > strlen(longest) && !isdigit((unsigned char)*word) &&
		    !strstr(generated_words, word))
			longest = word;
	return xstrdup(longest);
}
