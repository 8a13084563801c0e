/* SPDX-License-Identifier: GPL-2.0 */
/* From the tables of stacks/plan.h to weighted stacks. */
#ifndef ORACTL_STACKS_FOLD_H
#define ORACTL_STACKS_FOLD_H

#include "stacks/trail.h"

/*
 * The flame's unit and period are set. Gives the weight of the stacks that are cut. In a flame of
 * times, each stack has its table's name as a frame after the keys.
 */
uint64_t stacks_fold(struct probe_spaces *spaces, const struct report_probe *probe,
		     struct flame *flame);

#endif
