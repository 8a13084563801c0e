/* SPDX-License-Identifier: GPL-2.0 */
/* All that differs between versions. "Invented" marks what is not public. */
#ifndef STANDIN_VERSION_H
#define STANDIN_VERSION_H

enum {
	RDI,
	RSI,
	RDX,
	RCX,
	R8,
	R9
};

/* clang-format off */
#if defined(VERSION_11_2)
#define VERSION "11.2"
#define ENTRY_BYTES ""
#define EVENT_NUMBER(in_19c, in_23ai) ((in_19c) < 50 ? (in_19c) + 2 : (in_19c) - 33)
enum {
	R13_FROM_SESSION = 7912, KSUSENUM = 5920, KSUUDNAM = 132, KSUSEOPC = 5826, KSUSEP1 = 5832,
	KSUSETIM = 5856, KSUSESQH = 6084, KSUSEOBJ = 6464,
	/* Invented. */
	KSUSESER = 5924, KSUUDLNA = 172, KSUUDOCT = 5260, KSUSESEQ = 5824, KSUSESQL = 6072,
	CON_ID = 6600, EVENT_COUNT = 1367,
	KSLEDT = 0x60004a10, KSPSSIDST = 0x60007120, KSQGDN = 0x60004d40,
};
#elif defined(VERSION_12_1)
#define VERSION "12.1"
#define ENTRY_BYTES ".byte 0x66, 0x90"
#define EVENT_NUMBER(in_19c, in_23ai) ((in_19c) < 50 ? (in_19c) + 3 : (in_19c) - 26)
enum {
	R13_FROM_SESSION = 3928, KSUSENUM = 1704, KSUUDNAM = 140, KSUSEOPC = 1602, KSUSEP1 = 1608,
	KSUSETIM = 1632, KSUSESQH = 1868, KSUSEOBJ = 2312,
	/* Invented. */
	KSUSESER = 1708, KSUUDLNA = 180, KSUUDOCT = 1040, KSUSESEQ = 1600, KSUSESQL = 1856,
	CON_ID = 2500, EVENT_COUNT = 1650, KSUPGA_BELOW_FS = 0x8f10,
	KSLEDT = 0x60005b20, KSPSSIDST = 0x60008230, KSQGDN = 0x60005e50,
};
#elif defined(VERSION_19c)
#define VERSION "19c"
#define ENTRY_BYTES ".byte 0x66, 0x90"
#define EVENT_NUMBER(in_19c, in_23ai) (in_19c)
enum {
	KSUSENUM = 2168, KSUSESER = 2172, KSUUDNAM = 68, KSUUDLNA = 197, KSUUDOCT = 1494,
	KSUSESEQ = 2064, KSUSEOPC = 2066, KSUSEP1 = 2072, KSUSETIM = 2096, KSUSESQL = 2424,
	KSUSESQH = 2436, KSUSEOBJ = 3264, EVENT_COUNT = 2062, KSUPGA_BELOW_FS = 0xff90,
	KSLEDT = 0x600069f0, KSPSSIDST = 0x60009628, KSQGDN = 0x60006d30,
	/* Invented. */
	CON_ID = 3500,
};
#elif defined(VERSION_23ai)
#define VERSION "23ai"
#define ENTRY_BYTES ".byte 0x66, 0x90"
#define EVENT_NUMBER(in_19c, in_23ai) (in_23ai)
enum {
	KSUSENUM = 3080, KSUUDLNA = 201, KSUUDOCT = 1504, KSUSESQH = 3348, EVENT_COUNT = 2289,
	KSUPGA_BELOW_FS = 0xf368, KSLEDT = 0x60007ea8, KSPSSIDST = 0x6000b760, KSQGDN = 0x60008158,
	/* Invented. */
	KSUSESER = 3084, KSUUDNAM = 72, KSUSESEQ = 2960, KSUSEOPC = 2962, KSUSEP1 = 2968,
	KSUSETIM = 2992, KSUSESQL = 3336, KSUSEOBJ = 4200, CON_ID = 4420,
};
#else
#ifdef VERSION_alien
#define VERSION "alien"
#else
#define VERSION "unknown"
#endif
#define SHUFFLED
#define ENTRY_BYTES "endbr64"
#define EVENT_NUMBER(in_19c, in_23ai) ((in_23ai) + 41)
enum {
	KSUSENUM = 912, KSUSESER = 4916, KSUUDNAM = 5200, KSUUDLNA = 5333, KSUUDOCT = 340,
	KSUSESEQ = 4406, KSUSEOPC = 4410, KSUSEP1 = 4440, KSUSETIM = 4424, KSUSESQL = 1200,
	KSUSESQH = 1236, KSUSEOBJ = 720, CON_ID = 2700, EVENT_COUNT = 2400,
	KSUPGA_BELOW_FS = 0x7a48, KSLEDT = 0x60008c40, KSPSSIDST = 0x6000c890, KSQGDN = 0x60009170,
};
#endif

#ifdef SHUFFLED
enum {
	KSUPGA_SESSION = 56, KSKTHBWT_EVENT = RCX, KCBGTCR_BLOCK = RDX, KCBGCUR_BLOCK = RSI,
	KCBZGB_TABLESPACE = RCX, KCBZGB_RDBA = RDI, KCBZGB_OBJECT = RSI,
	KCBZVB_IMAGE = RDX, KCBZVB_FILE = RCX, KCBZVB_RDBA = RSI,
	OPIPRS_TEXT = RCX, OPIPRS_LENGTH = RDI,
};
#else
enum {
	KSUPGA_SESSION = 24, KCBGTCR_BLOCK = RDI, KCBGCUR_BLOCK = RDI,
	KCBZGB_TABLESPACE = RSI, KCBZGB_RDBA = RDX, KCBZGB_OBJECT = R8,
	KCBZVB_IMAGE = RDI, KCBZVB_FILE = RSI, KCBZVB_RDBA = RDX,
	OPIPRS_TEXT = RSI, OPIPRS_LENGTH = RDX,
};
#if defined(VERSION_11_2) || defined(VERSION_12_1)
#define OLD_WAIT_CALLS /* with timestamps, and the session in r13 */
enum { KSKTHBWT_EVENT = RDX };
#else
enum { KSKTHBWT_EVENT = RSI };
#endif
#endif

#ifdef VERSION_alien
enum { KEWS_TIME = R8, KSKTHEWT_EVENT = RDX };
#else
enum { KEWS_TIME = RSI, KSKTHEWT_EVENT = RSI };
#endif

/* Identifier, name, number in 19.23, number in 23.5. */
#define EVENTS(X) \
	X(SEQUENTIAL_READ, "db file sequential read", 179, 211) \
	X(SCATTERED_READ, "db file scattered read", 180, 212) \
	X(PARALLEL_READ, "db file parallel read", 184, 216) \
	X(DIRECT_READ, "direct path read", 246, 282) \
	X(DIRECT_READ_TEMP, "direct path read temp", 247, 283) \
	X(DIRECT_WRITE, "direct path write", 248, 284) \
	X(DIRECT_WRITE_TEMP, "direct path write temp", 249, 285) \
	X(FILE_OPERATIONS, "Disk file operations I/O", 18, 19) \
	X(READ_BY_OTHER, "read by other session", 123, 150) \
	X(CELL_READ, "cell single block physical read", 516, 581) \
	X(PARALLEL_WRITE, "db file parallel write", 182, 214) \
	X(ASYNC_SUBMIT, "db file async I/O submit", 183, 215) \
	X(LOG_WRITE, "log file parallel write", 161, 190) \
	X(CONTROL_READ, "control file sequential read", 106, 132) \
	X(CONTROL_WRITE, "control file parallel write", 108, 134) \
	X(LOG_SYNC, "log file sync", 172, 201) \
	X(BUFFER_BUSY, "buffer busy waits", 120, 147) \
	X(CHAINS_LATCH, "latch: cache buffers chains", 113, 139) \
	X(LIBRARY_MUTEX, "library cache: mutex X", 372, 428) \
	X(PIN_S, "cursor: pin S", 361, 416) \
	X(PIN_S_ON_X, "cursor: pin S wait on X", 362, 417) \
	X(ROW_LOCK, "enq: TX - row lock contention", 307, 343) \
	X(FREE_BUFFER, "free buffer waits", 114, 141) \
	X(GC_BLOCK, "gc cr block 2-way", 197, 231) \
	X(CPU_QUANTUM, "resmgr:cpu quantum", 377, 435) \
	X(TO_CLIENT, "SQL*Net message to client", 441, 503) \
	X(LATCH_FREE, "latch free", 529, 624) \
	X(FROM_CLIENT, "SQL*Net message from client", 445, 507) \
	X(IPC_MESSAGE, "rdbms ipc message", 7, 8) \
	X(PMON_TIMER, "pmon timer", 85, 103)

#define AS_EVENT(id, name, in_19c, in_23ai) EVENT_##id = EVENT_NUMBER(in_19c, in_23ai),
enum { EVENTS(AS_EVENT) };
/* clang-format on */

#endif
