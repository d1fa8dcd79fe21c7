#include "object/zydis.h"

#include <stdio.h>

static const struct dynamic_function zydis_functions[] = {
	DYNAMIC_FUNCTION(struct zydis, ZydisDecoderInit),
	DYNAMIC_FUNCTION(struct zydis, ZydisDecoderDecodeFull),
	DYNAMIC_FUNCTION(struct zydis, ZydisFormatterInit),
	DYNAMIC_FUNCTION(struct zydis, ZydisFormatterSetProperty),
	DYNAMIC_FUNCTION(struct zydis, ZydisFormatterFormatInstruction),
	DYNAMIC_FUNCTION(struct zydis, ZydisMnemonicGetString),
	DYNAMIC_FUNCTION(struct zydis, ZydisCalcAbsoluteAddress),
	{0},
};

static struct tacho_error *zydis_load(struct zydis *zydis)
{
	char version[16], soname[32], package[64];

	/* Its structures change with the minor version, which is therefore part of the soname. */
	snprintf(version, sizeof(version), "%d.%d", ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
		 ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
	snprintf(soname, sizeof(soname), "libZydis.so.%s", version);
	snprintf(package, sizeof(package), "Zydis (on Debian and Ubuntu, libzydis%s)", version);
	return dynamic_load(soname, package, zydis_functions, zydis);
}

struct tacho_error *zydis_open(bool is_64_bit, struct zydis *zydis)
{
	/* Numbers are written as objdump writes them. */
	static const ZydisFormatterProperty switched_off[] = {
		ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
		ZYDIS_FORMATTER_PROP_ADDR_PADDING_RELATIVE, ZYDIS_FORMATTER_PROP_DISP_PADDING,
		ZYDIS_FORMATTER_PROP_IMM_PADDING};

	TRY(zydis_load(zydis));
	zydis->ZydisDecoderInit(&zydis->decoder,
				is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64
					  : ZYDIS_MACHINE_MODE_LEGACY_32,
				is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	zydis->ZydisFormatterInit(&zydis->formatter, zydis->intel_syntax
							     ? ZYDIS_FORMATTER_STYLE_INTEL
							     : ZYDIS_FORMATTER_STYLE_ATT);
	for (size_t i = 0; i < ARRAY_SIZE(switched_off); i++)
		zydis->ZydisFormatterSetProperty(&zydis->formatter, switched_off[i], 0);
	zydis->ZydisFormatterSetProperty(&zydis->formatter,
					 ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, true);
	zydis->ZydisFormatterSetProperty(&zydis->formatter, ZYDIS_FORMATTER_PROP_FORCE_SIZE,
					 zydis->intel_syntax);
	return NULL;
}
