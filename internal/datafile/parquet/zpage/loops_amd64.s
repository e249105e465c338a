//go:build !purego

// Each function does what its namesake in Go does, whose comment says what that is.

#include "go_asm.h"
#include "textflag.h"

// LOW sets a bit of MASK for each of the 32 bytes at OFFSET that is no greater than those of Y0.
#define LOW(OFFSET, MASK) VMOVDQU OFFSET(SI)(R8*1), Y1; VPMINUB Y0, Y1, Y2; VPCMPEQB Y1, Y2, Y1; VPMOVMSKB Y1, MASK

// EMIT writes the position of the lowest bit of AX, and clears it. With no bit left it writes a
// number that the next line overwrites.
#define EMIT(OFFSET) TZCNTQ AX, DX; BLSRQ AX, AX; ADDL R8, DX; MOVL DX, OFFSET(R10)

TEXT ·markWordsAVX2(SB), NOSPLIT, $0-72
	MOVQ         marks_base+0(FP), DI
	MOVQ         data_base+24(FP), SI
	MOVQ         start+48(FP), R8
	MOVQ         size+56(FP), CX
	MOVL         $0x2F, AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0
	XORL         R9, R9               // whether the byte before was low

line:
	LOW(0, AX)
	LOW(32, BX)
	SHLQ    $32, BX
	ORQ     BX, AX
	LEAQ    (R9)(AX*2), BX
	MOVQ    AX, R9
	SHRQ    $63, R9
	ANDNQ   AX, BX, AX
	POPCNTQ AX, BX
	MOVQ    DI, R10
	LEAQ    (DI)(BX*4), DI

twelve:
	EMIT(0); EMIT(4); EMIT(8); EMIT(12); EMIT(16); EMIT(20)
	EMIT(24); EMIT(28); EMIT(32); EMIT(36); EMIT(40); EMIT(44)
	ADDQ  $48, R10
	TESTQ AX, AX
	JNZ   twelve

	ADDQ $64, R8
	SUBQ $64, CX
	JGT  line

	SUBQ marks_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, n+64(FP)
	VZEROUPPER
	RET

// COUNT turns DI, the end of the sequences that start at BASE, into their number.
#define COUNT(BASE) SUBQ BASE, DI; MOVL $0xAAAAAAAB, AX; IMULQ AX, DI; SHRQ $35, DI

TEXT ·lookUpAVX2(SB), NOSPLIT, $0-112
	MOVQ   found_base+0(FP), DI
	MOVQ   marks_base+24(FP), SI
	MOVQ   marks_len+32(FP), R14
	MOVQ   data_base+48(FP), R8
	MOVQ   table_base+72(FP), R9
	TZCNTQ table_len+80(FP), R10
	NEGQ   R10                     // the hash's shift
	MOVQ   length+96(FP), R13
	LEAQ   (R13*8), R11            // the key's bits
	MOVQ   $const_multiplier, R12
	JMP    next

mark:
	MOVL    (SI), AX
	ADDQ    $4, SI
	BZHIQ   R11, (R8)(AX*1), BX
	MOVQ    BX, CX
	IMULQ   R12, CX
	SHRXQ   R10, CX, CX
	MOVL    (R9)(CX*4), DX
	MOVL    AX, (R9)(CX*4)
	MOVL    AX, sequence_at(DI)
	MOVL    R13, sequence_length(DI)
	SUBL    DX, AX
	MOVL    AX, sequence_offset(DI)
	BZHIQ   R11, (R8)(DX*1), DX
	LEAQ    sequence__size(DI), CX
	CMPQ    BX, DX
	CMOVQEQ CX, DI

next:
	DECQ R14
	JGE  mark
	COUNT(found_base+0(FP))
	MOVQ DI, n+104(FP)
	RET

TEXT ·extendAVX2(SB), NOSPLIT, $0-80
	MOVQ found_base+0(FP), SI
	MOVQ SI, DI
	MOVQ found_len+8(FP), R14
	MOVQ data_base+24(FP), R8
	MOVQ covered+48(FP), R10
	MOVQ end+56(FP), R9
	MOVQ least+64(FP), R12
	JMP  next

match:
	MOVL sequence_at(SI), AX
	MOVL sequence_length(SI), CX
	MOVL sequence_offset(SI), BX
	ADDQ $sequence__size, SI
	ADDL AX, CX                  // last
	CMPL CX, R10
	JLE  next
	MOVQ R8, DX
	SUBQ BX, DX

	LEAL   8(BX), R11
	CMPL   AX, R11
	JLT    more
	MOVQ   -8(R8)(AX*1), R11
	XORQ   -8(DX)(AX*1), R11
	LZCNTQ R11, R11
	SHRL   $3, R11
	SUBL   R11, AX

more:
	VMOVDQU   (R8)(CX*1), Y0
	VPCMPEQB  (DX)(CX*1), Y0, Y0
	VPMOVMSKB Y0, R11
	NOTL      R11
	TZCNTL    R11, R11
	LEAL      (CX)(R11*1), CX
	JCC       ended
	CMPL      CX, R9
	JLT       more

ended:
	CMPL    CX, R9
	CMOVLGT R9, CX
	CMPL    AX, R10
	CMOVLLT R10, AX
	MOVL    CX, DX
	SUBL    AX, DX
	MOVL    AX, sequence_at(DI)
	MOVL    DX, sequence_length(DI)
	MOVL    BX, sequence_offset(DI)
	LEAQ    sequence__size(DI), AX
	CMPL    DX, R12
	CMOVQGE AX, DI
	CMOVLGE CX, R10

next:
	DECQ R14
	JGE  match
	COUNT(found_base+0(FP))
	MOVQ DI, n+72(FP)
	VZEROUPPER
	RET

// CODE counts and stores the code of VALUE, whose table is at TABLE(R15), and puts its extra bits below those in BX.
#define CODE(VALUE, TABLE, WHICH, LONG, FOUND) \
	CMPL    VALUE, $const_short;               \
	JCC     LONG;                              \
	MOVBLZX TABLE(R15)(VALUE*2), DX;           \
	MOVBLZX (TABLE+1)(R15)(VALUE*2), R14;      \
FOUND:                                         \
	INCL    (WHICH*256)(R10)(DX*4);            \
	MOVB    DX, (coded_codes+WHICH)(DI);       \
	BZHIL   R14, VALUE, VALUE;                 \
	SHLXQ   R14, BX, BX;                       \
	ORQ     VALUE, BX;                         \
	ADDL    R14, R13

// LONGCODE is for a VALUE past the table. Its code is the last one there, plus 1 for 2 to the 7th, and so on.
#define LONGCODE(VALUE, TABLE) BSRL VALUE, R14; MOVBLZX (TABLE+2*const_short-2)(R15), DX; LEAL -6(DX)(R14*1), DX

TEXT ·splitAVX2(SB), NOSPLIT, $8-120
	MOVQ out_base+0(FP), DI
	MOVQ literals_base+24(FP), R9
	MOVQ counts+48(FP), R10
	MOVQ sequences_base+56(FP), SI
	MOVQ sequences_len+64(FP), AX
	IMULQ $sequence__size, AX
	ADDQ SI, AX
	MOVQ AX, stop-8(SP)
	MOVQ data_base+80(FP), R8
	MOVQ start+104(FP), R11
	XORL R12, R12                  // the last offset
	LEAQ ·shortCodes(SB), R15

sequence:
	MOVL sequence_at(SI), AX
	SUBL R11, AX             // between
	LEAQ (R8)(R11*1), DX
	XORL CX, CX

copy:
	VMOVDQU (DX)(CX*1), Y0
	VMOVDQU Y0, (R9)(CX*1)
	ADDL    $32, CX
	CMPL    CX, AX
	JCS     copy
	ADDQ    AX, R9
	MOVL    sequence_length(SI), CX
	ADDL    AX, R11
	ADDL    CX, R11
	SUBL    $const_leastMatch, CX

	TESTL   AX, AX
	CMOVLEQ AX, R12                 // with no literals there is no last offset
	MOVL    sequence_offset(SI), DX
	LEAL    3(DX), BX
	MOVL    $1, R13
	CMPL    DX, R12
	CMOVLEQ R13, BX
	MOVL    DX, R12
	LZCNTL  BX, R13
	XORL    $31, R13
	INCL    (const_offsetCode*256)(R10)(R13*4)
	MOVB    R13, (coded_codes+const_offsetCode)(DI)
	BZHIL   R13, BX, BX

	CODE(CX, 2*const_short, const_lengthCode, longLength, length)
	CODE(AX, 0, const_literalsCode, manyLiterals, literals)
	MOVQ BX, coded_extra(DI)
	MOVB R13, coded_extraBits(DI)
	ADDQ $coded__size, DI
	ADDQ $sequence__size, SI
	CMPQ SI, stop-8(SP)
	JCS  sequence

	SUBQ literals_base+24(FP), R9
	MOVQ R9, n+112(FP)
	VZEROUPPER
	RET

longLength:
	LONGCODE(CX, 2*const_short)
	JMP length

manyLiterals:
	LONGCODE(AX, 0)
	JMP literals

// ADD puts so many BITS of VALUE after the R9 that R8 holds, and FLUSH stores their whole bytes at DI.
#define ADD(VALUE, BITS) SHLXQ R9, VALUE, VALUE; ORQ VALUE, R8; ADDL BITS, R9
#define FLUSH MOVQ R8, (DI); MOVL R9, AX; ANDL $56, AX; SHRXQ AX, R8, R8; SHRL $3, AX; ADDQ AX, DI; ANDL $7, R9

#define STEP(STATE, WHICH) \
	MOVBLZX (coded_codes+WHICH)(SI), AX;                              \
	MOVL    (WHICH*codeTable__size+codeTable_codes)(BX)(AX*8), CX;    \
	ADDL    STATE, CX;                                                \
	SHRL    $16, CX;                                                  \
	BZHIL   CX, STATE, DX;                                            \
	ADD(DX, CX);                                                      \
	SHRXL   CX, STATE, STATE;                                         \
	ADDL    (WHICH*codeTable__size+codeTable_codes+4)(BX)(AX*8), STATE; \
	MOVWLZX (WHICH*codeTable__size+codeTable_states)(BX)(STATE*2), STATE

TEXT ·encodeAVX2(SB), NOSPLIT, $0-72
	MOVQ  writer+24(FP), R14
	MOVQ  bitWriter_bits(R14), R8
	MOVQ  bitWriter_count(R14), R9
	MOVQ  bitWriter_at(R14), DI
	ADDQ  out_base+0(FP), DI
	MOVQ  states+32(FP), AX
	MOVL  (4*const_literalsCode)(AX), R10
	MOVL  (4*const_offsetCode)(AX), R11
	MOVL  (4*const_lengthCode)(AX), R12
	MOVQ  tables+40(FP), BX
	MOVQ  all_base+48(FP), R13
	MOVQ  all_len+56(FP), SI
	IMULQ $coded__size, SI
	ADDQ  R13, SI
	JMP   next

sequence:
	SUBQ $coded__size, SI
	STEP(R11, const_offsetCode)
	STEP(R12, const_lengthCode)
	STEP(R10, const_literalsCode)
	MOVBLZX coded_extraBits(SI), CX
	LEAL    (R9)(CX*1), AX
	CMPL    AX, $63
	JLE     fits
	FLUSH

fits:
	MOVQ coded_extra(SI), DX
	ADD(DX, CX)
	FLUSH

next:
	CMPQ SI, R13
	JHI  sequence

	SUBQ out_base+0(FP), DI
	MOVQ R8, bitWriter_bits(R14)
	MOVQ R9, bitWriter_count(R14)
	MOVQ DI, bitWriter_at(R14)
	MOVQ states+32(FP), AX
	MOVL R10, (4*const_literalsCode)(AX)
	MOVL R11, (4*const_offsetCode)(AX)
	MOVL R12, (4*const_lengthCode)(AX)
	RET
