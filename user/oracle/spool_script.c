// SPDX-License-Identifier: GPL-2.0
#include "oracle/spool.h"

void spool_write_script(FILE *out)
{
	const char *lead = "";

	fputs("-- Asks Oracle where it keeps a session's fields, and for its wait events. It only reads.\n"
	      "--   oractl layout > layout.sql\n"
	      "--   sqlplus -S / as sysdba @layout.sql      (as the owner of the database)\n"
	      "--   sudo oractl layout oratrace_layout.lst  (while the database is running)\n"
	      "clear columns\n"
	      "set echo off heading on feedback 1 tab off trimspool on termout off\n"
	      "set linesize 200 pagesize 50000\n"
	      "column kqfconam format a30\n"
	      "spool oratrace_layout.lst\n"
	      "select c.kqfconam, c.kqfcooff\n"
	      "  from x$kqfco c, x$kqfta t\n"
	      " where c.kqfcotab = t.indx and t.kqftanam = 'X$KSUSE'\n"
	      "   and c.kqfconam in (",
	      out);
	for (int column = 0, listed = 0; column < SESSION_COLUMNS; column++) {
		if (column == SQL_ID_HIGH)
			continue;
		fprintf(out, "%s'%s'", lead, session_column_names[column]);
		lead = ++listed % 4 ? ", " : ",\n                      ";
	}
	fputs(")\n"
	      " order by c.kqfcooff;\n"
	      "select event#, name, wait_class from v$event_name order by event#;\n"
	      "spool off\n"
	      "exit\n",
	      out);
}
