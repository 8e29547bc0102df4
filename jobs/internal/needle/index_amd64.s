#include "go_asm.h"
#include "textflag.h"

// LOAD gets probe number n: its two tables, and the address of the byte that it tests for place 0.
#define LOAD(n, low, high, text) \
	VBROADCASTI128 (n*probe__size+probe_low)(AX), low;     \
	VBROADCASTI128 (n*probe__size+probe_high)(AX), high;   \
	MOVQ           (n*probe__size+probe_offset)(AX), text; \
	ADDQ           SI, text

// PASS gets the buckets that one probe passes, for the 32 places from BX on.
#define PASS(low, high, text, result) \
	VMOVDQU (text)(BX*1), result; \
	VPSRLW  $4, result, Y2;       \
	VPAND   Y6, result, result;   \
	VPAND   Y6, Y2, Y2;           \
	VPSHUFB result, low, result;  \
	VPSHUFB Y2, high, Y2;         \
	VPAND   Y2, result, result

// PLACES sets a bit of AX for each of those places that all probes pass.
#define PLACES \
	PASS(Y8, Y9, R8, Y0);    \
	PASS(Y10, Y11, R9, Y1);  \
	VPAND     Y1, Y0, Y0;    \
	PASS(Y12, Y13, R10, Y1); \
	VPAND     Y1, Y0, Y0;    \
	VPCMPEQB  Y7, Y0, Y0;    \
	VPMOVMSKB Y0, AX;        \
	XORL      $-1, AX

// EQUAL sets the bytes of result for those of 32 places, from BX plus an offset on, that have each probe's only byte.
#define EQUAL(offset, result) \
	VPCMPEQB offset(R8)(BX*1), Y3, result; \
	VPCMPEQB offset(R9)(BX*1), Y4, Y2;     \
	VPAND    Y2, result, result;           \
	VPCMPEQB offset(R10)(BX*1), Y5, Y2;    \
	VPAND    Y2, result, result

// func indexVectors(p *[probes]probe, text *byte, from, places int, exact bool) int
TEXT ·indexVectors(SB), NOSPLIT, $0-48
	MOVQ p+0(FP), AX
	MOVQ text+8(FP), SI
	MOVQ from+16(FP), BX
	MOVQ places+24(FP), DX
	SUBQ $32, DX // where the last vector starts

	// In a short text that is before the first byte. Such a read cannot fault while it stays in the same page.
	MOVQ SI, CX
	ANDQ $4095, CX
	ADDQ DX, CX
	JLT  decline

	LOAD(0, Y8, Y9, R8)
	LOAD(1, Y10, Y11, R9)
	LOAD(2, Y12, Y13, R10)

	MOVL         $15, CX
	VMOVD        CX, X6
	VPBROADCASTB X6, Y6
	VPXOR        Y7, Y7, Y7
	CMPQ         BX, DX
	JGE          last
	CMPB         exact+32(FP), $0
	JEQ          vector

	// Where each probe passes one byte, two vectors at a time are ruled out by comparing.
	VPBROADCASTB (0*probe__size+probe_only)(AX), Y3
	VPBROADCASTB (1*probe__size+probe_only)(AX), Y4
	VPBROADCASTB (2*probe__size+probe_only)(AX), Y5
	LEAQ         -32(DX), R11
	JMP          room

pair:
	EQUAL(0, Y0)
	EQUAL(32, Y1)
	VPOR      Y0, Y1, Y1
	VPMOVMSKB Y1, AX
	TESTL     AX, AX
	JNZ       vector
	ADDQ      $64, BX

room:
	CMPQ BX, R11
	JLT  pair
	CMPQ BX, DX
	JGE  last

vector:
	PLACES
	JNZ  found
	ADDQ $32, BX
	CMPQ BX, DX
	JLT  vector

last:
	// This vector starts CX places too early, so as not to read beyond the text.
	MOVQ  BX, CX
	SUBQ  DX, CX
	MOVQ  DX, BX
	PLACES
	ADDQ  CX, BX
	SHRL  CX, AX
	TESTL AX, AX
	JNZ   found
	MOVQ  $-1, ret+40(FP)
	VZEROUPPER
	RET

found:
	TZCNTL AX, AX
	ADDQ   AX, BX
	MOVQ   BX, ret+40(FP)
	VZEROUPPER
	RET

decline:
	MOVQ $const_declined, ret+40(FP)
	RET
