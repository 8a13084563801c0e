/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OT_CENSUS_H
#define OT_CENSUS_H

#include "oratrace/census.h"

int ot_take_census(struct ot_census *census);

#endif
