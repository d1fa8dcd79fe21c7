# The smallest table that Go 1.20 could write: one function with one inlined call.
	.text
	.globl begin
begin:	.fill 16, 1, 0

	.section .gopclntab, "a"
	.balign 8
table:	.long 0xfffffff1
	.byte 0, 0, 1, 8
	.quad 1, 1, begin, names - table, units - table, files - table, values - table, functions - table
names:	.asciz "main.main"
inner:	.asciz "main.inner"
units:	.long 0
files:	.asciz "main.go"
values:	.byte 0
file:	.byte 2, 16, 0
line:	.byte 20, 8, 3, 8, 0
inline:	.byte 2, 8, 1, 8, 0
	.balign 8
functions:
	.long 0, record - functions, 16
record:	.long 0, 0, 0, 0, 0, file - values, line - values, 3, 0, 1
	.byte 0, 0, 0, 4
	.long 0, 0, inline - values, -1, -1, -1, 0
calls:	.long 0, inner - names, 8, 1

	.section .go.module, "aw"
	.balign 8
	.quad table, names
	.fill 18, 8, 0
	.quad begin, begin + 16, begin
	.fill 17, 8, 0
	.quad calls
