/* SPDX-License-Identifier: GPL-2.0 */
/* Words that --by takes for several keys, or for the best one to be had: session, sql, process. */
#ifndef ORACTL_ORACLE_WORDS_H
#define ORACTL_ORACLE_WORDS_H

#include "probe/plan.h"

/* Puts the keys in the words' place. The plan has its targets, whose layouts may be checked. */
int oracle_expand_words(struct plan *plan, struct request *request);

#endif
