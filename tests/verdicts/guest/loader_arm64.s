// As loader_arm.s.
	.equ	UART, 0x09000000
	.equ	FLAGS, 0x18
	.equ	NOTHING_RECEIVED_BIT, 4

	adr	x0, prompt
	bl	print
	bl	read
	mov	x4, x2
	bl	read
	mov	x0, x2
	mov	x1, #0
	mov	x2, #0
	mov	x3, #0
	br	x4

print:	mov	x3, #UART
1:	ldrb	w1, [x0], #1
	cbz	w1, 2f
	str	w1, [x3]
	b	1b
2:	ret

read:	mov	x0, #8
1:	ldr	w1, [x3, #FLAGS]
	tbnz	w1, #NOTHING_RECEIVED_BIT, 1b
	ldr	w1, [x3]
	extr	x2, x1, x2, #8
	subs	x0, x0, #1
	b.ne	1b
	ret

	.org	0x200			// the vector of a synchronous exception
	adr	x0, complaint
	bl	print
	b	.

prompt:	.asciz	"\n=> "
complaint:
	.asciz	"\nloader: exception\n"
