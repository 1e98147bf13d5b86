@ The least that a loader can be. It prompts, reads the kernel's and the tree's address from the
@ console as two little-endian 64-bit numbers, and jumps. An exception that still finds these
@ vectors is reported, which saves waiting for a hang.
	.equ	UART, 0x09000000
	.equ	FLAGS, 0x18
	.equ	NOTHING_RECEIVED, 0x10

	b	start
	.rept	7
	b	exception
	.endr

start:	adr	r0, prompt
	bl	print
	bl	read
	mov	r4, r2
	bl	read
	bl	read
	mov	r5, r2
	bl	read
	mov	r0, #0
	mvn	r1, #0
	mov	r2, r5
	bx	r4

exception:
	adr	r0, complaint
	bl	print
	b	.

print:	mov	r3, #UART
1:	ldrb	r1, [r0], #1
	cmp	r1, #0
	bxeq	lr
	str	r1, [r3]
	b	1b

read:	mov	r0, #4
1:	ldr	r1, [r3, #FLAGS]
	tst	r1, #NOTHING_RECEIVED
	bne	1b
	ldr	r1, [r3]
	lsr	r2, r2, #8
	orr	r2, r2, r1, lsl #24
	subs	r0, r0, #1
	bne	1b
	bx	lr

prompt:	.asciz	"\n=> "
	.balign	4
complaint:
	.asciz	"\nloader: exception\n"
