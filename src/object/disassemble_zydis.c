#include "object/disassemblers.h"

#include "base/text.h"
#include "object/zydis.h"

#include <elf.h>
#include <stdio.h>

enum { TEXT_LIMIT = 256, WORD_LIMIT = 32 };

static enum flow flow_of(const ZydisDecodedInstruction *head)
{
	switch (head->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
	case ZYDIS_CATEGORY_UNCOND_BR:
		/* xend and xabort are in these categories too. */
		return head->meta.branch_type || head->attributes & ZYDIS_ATTRIB_IS_RELATIVE
			       ? FLOW_JUMP
			       : FLOW_NONE;
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_RET:
		return FLOW_RETURN;
	default:
		return FLOW_NONE;
	}
}

static void find_addresses(const struct zydis *zydis, const struct x86_instruction *decoded,
			   struct instruction *instruction)
{
	for (size_t i = 0; i < decoded->head.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];
		bool is_target =
			operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative;
		bool is_variable = operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
				   operand->mem.base == ZYDIS_REGISTER_RIP;

		if (is_target || is_variable)
			zydis->ZydisCalcAbsoluteAddress(
				&decoded->head, operand, instruction->address,
				is_target ? &instruction->target : &instruction->variable);
	}
}

struct respelling {
	const char *given, *usual;
};

/* The list ends with an empty one. */
static const char *respell(const struct respelling *list, const char *word)
{
	while (list->given && !text_equal(list->given, word))
		list++;
	return list->usual;
}

/* Zydis says "jnbe" where compilers, objdump and perf say "ja". */
static bool name_condition(const char *name, char word[WORD_LIMIT])
{
	static const char *const stems[] = {"j", "set", "cmov"};
	static const struct respelling conditions[] = {{.given = "nbe", .usual = "a"},
						       {.given = "nle", .usual = "g"},
						       {.given = "nb", .usual = "ae"},
						       {.given = "nl", .usual = "ge"},
						       {.given = "nz", .usual = "ne"},
						       {.given = "z", .usual = "e"},
						       {0}};

	for (size_t i = 0; i < ARRAY_SIZE(stems); i++) {
		const char *usual = text_starts_with(name, stems[i])
					    ? respell(conditions, name + strlen(stems[i]))
					    : NULL;

		if (usual)
			return snprintf(word, WORD_LIMIT, "%s%s", stems[i], usual) > 0;
	}
	return false;
}

static char size_letter(const ZydisDecodedOperand *operand)
{
	return "bwlq"[(operand->size > 8) + (operand->size > 16) + (operand->size > 32)];
}

static bool has_vector_register(const struct x86_instruction *decoded)
{
	for (size_t i = 0; i < decoded->head.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    ((operand->reg.value >= ZYDIS_REGISTER_MM0 &&
		      operand->reg.value <= ZYDIS_REGISTER_ZMM31) ||
		     (operand->reg.value >= ZYDIS_REGISTER_K0 &&
		      operand->reg.value <= ZYDIS_REGISTER_K7)))
			return true;
	}
	return false;
}

/* Zydis makes AT&T's mnemonic by adding a size to Intel's, which is not always the way. */
static bool name_in_att(const struct x86_instruction *decoded, const char *name,
			char word[WORD_LIMIT])
{
	static const struct respelling widenings[] = {{.given = "cbw", .usual = "cbtw"},
						      {.given = "cwde", .usual = "cwtl"},
						      {.given = "cdqe", .usual = "cltq"},
						      {.given = "cwd", .usual = "cwtd"},
						      {.given = "cdq", .usual = "cltd"},
						      {.given = "cqo", .usual = "cqto"},
						      {0}};
	const char *usual = respell(widenings, name);

	if (text_starts_with(name, "movzx") || text_starts_with(name, "movsx"))
		return snprintf(word, WORD_LIMIT, "%.4s%c%c", name,
				size_letter(&decoded->operands[1]),
				size_letter(&decoded->operands[0])) > 0;
	/* Only in a conversion do the registers leave the size of the memory open. */
	if (has_vector_register(decoded) && !strstr(name, "cvt") && !strstr(name, "fpclass"))
		usual = name;
	return usual && snprintf(word, WORD_LIMIT, "%s", usual) > 0;
}

static struct tacho_error *describe(const struct zydis *zydis, struct x86_instruction *decoded,
				    struct arena *arena, struct instruction *instruction)
{
	ZydisDecodedInstruction *head = &decoded->head;
	const char *name = zydis->ZydisMnemonicGetString(head->mnemonic);
	char text[TEXT_LIMIT], usual[WORD_LIMIT];

	instruction->size = head->length;
	/* A long nop encodes a register too, which assemblers do not take. */
	if (head->mnemonic == ZYDIS_MNEMONIC_NOP)
		head->operand_count_visible = MIN(head->operand_count_visible, 1);
	if (ZYAN_FAILED(zydis->ZydisFormatterFormatInstruction(
		    &zydis->formatter, head, decoded->operands, head->operand_count_visible, text,
		    sizeof(text), instruction->address, NULL)))
		return NULL;
	instruction->flow = flow_of(head);
	find_addresses(zydis, decoded, instruction);

	/* Prefixes stay with the mnemonic. */
	char *word = strstr(text, name) ?: text, *operands = strchrnul(word, ' ');
	bool is_respelled = name_condition(name, usual) ||
			    (!zydis->intel_syntax && name_in_att(decoded, name, usual));

	if (*operands)
		*operands++ = '\0';
	/* Zydis 4.0 leaves out the star of an indirect branch. */
	bool lacks_star = !zydis->intel_syntax && *operands != '*' &&
			  (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_CALL) &&
			  (decoded->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER ||
			   decoded->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY);

	TRY_ALLOC((instruction->mnemonic = arena_format(arena, "%.*s%s", (int)(word - text), text,
							is_respelled ? usual : word)) &&
		  (instruction->operands =
			   arena_format(arena, "%s%s", lacks_star ? "*" : "", operands)));
	return NULL;
}

struct tacho_error *disassemble_with_zydis(const struct object_code *code, bool intel_syntax,
					   struct arena *arena, instruction_vec *instructions)
{
	struct zydis zydis = {.intel_syntax = intel_syntax};

	TRY(zydis_open(code->machine == EM_X86_64, &zydis));
	for (size_t offset = 0; offset < code->size;) {
		struct instruction next = undecoded_instruction(code, offset);
		struct x86_instruction decoded;

		if (ZYAN_SUCCESS(zydis.ZydisDecoderDecodeFull(&zydis.decoder, next.bytes,
							      code->size - offset, &decoded.head,
							      decoded.operands)))
			TRY(describe(&zydis, &decoded, arena, &next));
		TRY(VEC_PUSH(instructions, next));
		offset += next.size;
	}
	return NULL;
}
