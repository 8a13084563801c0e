/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the module's tables into the report model. */
#ifndef ORACTL_CLIENT_READ_H
#define ORACTL_CLIENT_READ_H

#include "client/client.h"
#include "report/writer.h"

/* Appends the probe's totals to the report. Gives 1, or 0 if the probe is gone. */
int client_read_probe(struct client *client, uint32_t id, struct report *report);

/* Asks for the texts and labels that the probe's rows lack. Gives how many labels still do. */
long client_read_texts(struct client *client, struct report_probe *probe);

/* Hands over a row's block counts in rising order, a batch at a time, until take gives false. */
struct block_source client_block_source(struct client *client);

#endif
