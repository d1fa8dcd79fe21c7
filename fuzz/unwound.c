/* A program of a few hundred bytes whose frames have plain, computed and signal unwind rules. */
#define KEPT __attribute__((noinline, used)) static

KEPT void leaf(void)
{
	for (volatile int i = 0; i < 3000000; i++)
		;
}

KEPT void realigned(int size)
{
	_Alignas(64) volatile char block[64];
	volatile char *more = __builtin_alloca(size);

	leaf();
	block[0] = more[0] = 1;
}

KEPT void computed(void)
{
	/* Register 3's value is an expression: (1 + 2) * 2, compared and branched on. */
	__asm__(".cfi_escape 0x16, 3, 11, 0x31, 0x32, 0x22, 0x32, 0x1e, 0x12, 0x35, 0x2b, 0x28, 0, "
		"0");
	realigned(16);
	leaf();
}

KEPT void interrupting(void)
{
	__asm__(".cfi_signal_frame");
	computed();
	leaf();
}

void begin(void);

void begin(void)
{
	for (;;)
		interrupting();
}
