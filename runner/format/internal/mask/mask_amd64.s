#include "textflag.h"

// MARK stores the marks of 16 bytes.
#define MARK(from, to) \
	MOVOU    from(SI), X0; \
	MOVO     X0, X1;       \
	MOVO     X0, X2;       \
	MOVO     X0, X3;       \
	PCMPEQB  X8, X0;       \
	PCMPEQB  X9, X1;       \
	PCMPEQB  X10, X2;      \
	PCMPEQB  X11, X3;      \
	POR      X1, X0;       \
	POR      X3, X2;       \
	POR      X2, X0;       \
	PMOVMSKB X0, DX;       \
	MOVW     DX, to(DI)

// func markBy16(dst, text []byte, set Set)
TEXT ·markBy16(SB), NOSPLIT, $0-52
	MOVQ dst_base+0(FP), DI
	MOVQ text_base+24(FP), SI
	MOVQ text_len+32(FP), CX

	// Each of X8 to X11 gets one byte of the set, 16 times.
	LEAQ      set+48(FP), AX
	MOVL      (AX), X0
	PUNPCKLBW X0, X0
	PUNPCKLWL X0, X0
	PSHUFD    $0x00, X0, X8
	PSHUFD    $0x55, X0, X9
	PSHUFD    $0xaa, X0, X10
	PSHUFD    $0xff, X0, X11

	SHRQ $6, CX
	JZ   done

block:
	MARK(0, 0)
	MARK(16, 2)
	MARK(32, 4)
	MARK(48, 6)
	ADDQ $64, SI
	ADDQ $8, DI
	DECQ CX
	JNZ  block

done:
	RET

// MARK32 is MARK for 32 bytes.
#define MARK32(from, to) \
	VMOVDQU   from(SI), Y0; \
	VPCMPEQB  Y9, Y0, Y1;   \
	VPCMPEQB  Y10, Y0, Y2;  \
	VPCMPEQB  Y11, Y0, Y3;  \
	VPCMPEQB  Y8, Y0, Y0;   \
	VPOR      Y1, Y0, Y0;   \
	VPOR      Y3, Y2, Y2;   \
	VPOR      Y2, Y0, Y0;   \
	VPMOVMSKB Y0, DX;       \
	MOVL      DX, to(DI)

// func markBy32(dst, text []byte, set Set)
TEXT ·markBy32(SB), NOSPLIT, $0-52
	MOVQ         dst_base+0(FP), DI
	MOVQ         text_base+24(FP), SI
	MOVQ         text_len+32(FP), CX
	LEAQ         set+48(FP), AX
	VPBROADCASTB 0(AX), Y8
	VPBROADCASTB 1(AX), Y9
	VPBROADCASTB 2(AX), Y10
	VPBROADCASTB 3(AX), Y11

	SHRQ $6, CX
	JZ   done

block:
	MARK32(0, 0)
	MARK32(32, 4)
	ADDQ $64, SI
	ADDQ $8, DI
	DECQ CX
	JNZ  block

done:
	VZEROUPPER
	RET
