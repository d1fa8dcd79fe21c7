#include "view/stat/stat_print.h"

#include "base/escape.h"

struct tacho_error *stat_print(struct stat_printer *printer, const struct stat_summary *summary)
{
	printer->is_summary = summary && printer->style.intervals;
	if (printer->style.format == STAT_TEXT)
		stat_print_text(printer, summary);
	else
		TRY(stat_print_table(printer));
	printer->prints++;
	return printer->field.failure ? error_no_memory() : out_flush(printer->out);
}

void stat_print_note(struct stat_printer *printer, const char *text)
{
	struct out *out = printer->out;

	if (printer->style.format == STAT_JSON) {
		out_text(out, "{\"note\" : ");
		out_json_string(out, text);
		out_char(out, '}');
	} else {
		out_text(out, "# tacho: ");
		out_terminal_text(out, text, 0);
	}
	out_char(out, '\n');
}

void stat_printer_free(struct stat_printer *printer)
{
	out_free(&printer->field);
}
