/* Zydis, which decodes x86 and is loaded on first need. */
#pragma once

#include "base/dynamic.h"

#include <Zydis/Zydis.h>

struct zydis {
	DYNAMIC_POINTER(ZydisDecoderInit);
	DYNAMIC_POINTER(ZydisDecoderDecodeFull);
	DYNAMIC_POINTER(ZydisFormatterInit);
	DYNAMIC_POINTER(ZydisFormatterSetProperty);
	DYNAMIC_POINTER(ZydisFormatterFormatInstruction);
	DYNAMIC_POINTER(ZydisMnemonicGetString);
	DYNAMIC_POINTER(ZydisCalcAbsoluteAddress);
	ZydisDecoder decoder;
	ZydisFormatter formatter;
	bool intel_syntax;
};

struct x86_instruction {
	ZydisDecodedInstruction head;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Set `intel_syntax` first. */
MUST_CHECK struct tacho_error *zydis_open(bool is_64_bit, struct zydis *zydis);
