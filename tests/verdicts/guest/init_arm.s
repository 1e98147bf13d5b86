@ The first process: it says that it runs.
	.global	_start
_start:	mov	r0, #1
	adr	r1, text
	mov	r2, #end - text
	mov	r7, #4			@ write
	svc	#0
	b	.
text:	.ascii	"\nUSERSPACE-OK\n"
end:
