/* SPDX-License-Identifier: GPL-2.0 */
/* Function names as their authors wrote them, without parameters. Each result is allocated. */
#ifndef ORACTL_SYMBOLS_DEMANGLE_H
#define ORACTL_SYMBOLS_DEMANGLE_H

#include "target/demangle.h"

/* "void a.B.run(int)" becomes "a.B.run". The JVM's own stubs keep their names. */
char *demangle_java(const char *name);

#endif
