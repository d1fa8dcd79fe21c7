/* USDT markers: one in two places, and one that is reached only while its semaphore is raised. */
#define _SDT_HAS_SEMAPHORES 1 /* NOLINT: the header's name */
#include <stdio.h>
#include <sys/sdt.h>

#define SEMAPHORE __attribute__((section(".probes"))) volatile unsigned short

SEMAPHORE shop_sale_semaphore;
SEMAPHORE shop_audit__start_semaphore;

int main(int argc, __attribute__((unused)) char **argv)
{
	int audits = 0;

	for (int i = 0; i < 5; i++) {
		STAP_PROBE2(shop, sale, -i * argc, 40L + i);
		if (shop_audit__start_semaphore) {
			STAP_PROBE(shop, audit__start);
			audits++;
		}
	}
	STAP_PROBE2(shop, sale, 77, 99L);
	printf("audits %d\n", audits);
	return 0;
}
