//go:build !purego

#include "textflag.h"

// SPLAT fills a vector with the byte in AX.
#define SPLAT(X, Y) VMOVD AX, X; VPBROADCASTB X, Y

// MATCH sets a bit of MASK for each of the 32 bytes at OFFSET that is one of the four sought.
#define MATCH(OFFSET, MASK) \
	VMOVDQU   OFFSET(SI), Y4; \
	VPCMPEQB  Y4, Y0, Y5;     \
	VPCMPEQB  Y4, Y1, Y6;     \
	VPCMPEQB  Y4, Y2, Y7;     \
	VPCMPEQB  Y4, Y3, Y4;     \
	VPOR      Y5, Y6, Y5;     \
	VPOR      Y7, Y4, Y4;     \
	VPOR      Y5, Y4, Y4;     \
	VPMOVMSKB Y4, MASK

// EMIT writes the position of the lowest bit of AX, and clears it. With no bit left it writes a
// number that the next block overwrites: that is cheaper than a branch for each bit.
#define EMIT(OFFSET) TZCNTQ AX, DX; BLSRQ AX, AX; ADDL R8, DX; MOVL DX, OFFSET(R10)

// func indexVectors(marks *int32, data *byte, size int, base int32, delimiter, quote byte) int
TEXT ·indexVectors(SB), NOSPLIT, $0-40
	MOVQ    marks+0(FP), DI
	MOVQ    data+8(FP), SI
	MOVQ    size+16(FP), CX
	MOVL    base+24(FP), R8
	MOVBLZX delimiter+28(FP), AX
	SPLAT(X0, Y0)
	MOVBLZX quote+29(FP), AX
	SPLAT(X1, Y1)
	MOVL    $0x0A, AX
	SPLAT(X2, Y2)
	MOVL    $0x0D, AX
	SPLAT(X3, Y3)

block:
	PREFETCHT0 4096(SI)
	MATCH(0, AX)
	MATCH(32, BX)
	SHLQ    $32, BX
	ORQ     BX, AX
	POPCNTQ AX, BX
	MOVQ    DI, R10
	LEAQ    (DI)(BX*4), DI

twelve:
	EMIT(0)
	EMIT(4)
	EMIT(8)
	EMIT(12)
	EMIT(16)
	EMIT(20)
	EMIT(24)
	EMIT(28)
	EMIT(32)
	EMIT(36)
	EMIT(40)
	EMIT(44)
	ADDQ  $48, R10
	TESTQ AX, AX
	JNZ   twelve

	ADDQ $64, SI
	ADDL $64, R8
	SUBQ $64, CX
	JNZ  block

	SUBQ marks+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+32(FP)
	VZEROUPPER
	RET
