#include "textflag.h"

// Each separator stands at the index of its low four bits, which no two share. No other entry has its index's bits.
DATA separatorBytes<>+0(SB)/8, $0x0000000000000020
DATA separatorBytes<>+8(SB)/8, $0x00000d0c000a0900
GLOBL separatorBytes<>(SB), RODATA|NOPTR, $16

// MATCH adds to AX those of 16 bytes that equal their entry. A byte above 127 gets zero for an entry.
#define MATCH(offset) \
	MOVOU    offset(SI), X0; \
	MOVO     X8, X1;         \
	PSHUFB   X0, X1;         \
	PCMPEQB  X0, X1;         \
	PMOVMSKB X1, DX;         \
	SHLQ     $offset, DX;    \
	ORQ      DX, AX

// func vectorSpaces(start *byte) uint64
TEXT ·vectorSpaces(SB), NOSPLIT, $0-16
	MOVQ  start+0(FP), SI
	MOVOU separatorBytes<>(SB), X8
	XORQ  AX, AX
	MATCH(0)
	MATCH(16)
	MATCH(32)
	MATCH(48)
	MOVQ  AX, ret+8(FP)
	RET
