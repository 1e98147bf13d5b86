// The first process: it says that it runs.
	.global	_start
_start:	mov	x0, #1
	adr	x1, text
	mov	x2, #end - text
	mov	x8, #64			// write
	svc	#0
	b	.
text:	.ascii	"\nUSERSPACE-OK\n"
end:
