#include "cli/commands/stat/stat_output.h"

#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <sys/stat.h>
#include <time.h>

#include "base/colour.h"
#include "base/text.h"
#include "cli/terminal_output.h"

static void print_note(void *context, const char *text)
{
	struct stat_output *output = context;
	size_t known = output->said.keys.count;
	uint32_t id = UINT32_MAX;

	if (output->says_once)
		tacho_error_free(intern_string(&output->said, text, &id));
	if (id < known)
		return;
	if (output->printer.style.format == STAT_TEXT || output->stream.fd != STDERR_FILENO)
		note(output->call->notes, "%s", text);
	else if (!output->call->quiet)
		stat_print_note(&output->printer, text);
}

/* Other locales' marks are left out, so that a number never reads as another. */
static bool locale_groups_with_commas(void)
{
	locale_t locale = newlocale(LC_NUMERIC_MASK, "", NULL);
	bool commas = locale && text_equal(nl_langinfo_l(THOUSEP, locale), ",");

	if (locale)
		freelocale(locale);
	return commas;
}

static struct tacho_error *choose_style(const struct stat_output_arguments *arguments,
					struct stat_style *style)
{
	const char *separator = arguments->separator;

	*style = (struct stat_style){
		.format = arguments->json ? STAT_JSON
			  : separator     ? STAT_CSV
					  : STAT_TEXT,
		.separator = separator && text_equal(separator, "\\t") ? "\t" : separator,
		.metric_only = arguments->metric_only,
		.hide_zeros = arguments->hide_zeros,
		.threads_of_cores = arguments->threads_of_cores,
		.no_summary_label = arguments->no_csv_summary};
	if (arguments->json && separator)
		return error_new("-x and -j cannot go together: choose CSV or JSON");
	if (separator && (!*separator || strpbrk(separator, "\"\r\n")))
		return error_new(
			"-x needs a separator without quotes and line ends, such as a comma");
	style->group_digits = style->format == STAT_TEXT && arguments->big_numbers != CHOICE_NO &&
			      (arguments->big_numbers == CHOICE_YES || locale_groups_with_commas());
	for (int kind = 0; arguments->workload && kind < WORKLOAD_KINDS; kind++) {
		if (text_equal_nocase(arguments->workload, workload_names[kind])) {
			style->judge_by_range = true;
			style->workload = kind;
		}
	}
	if (arguments->workload && !style->judge_by_range)
		return error_new("--workload: '%s' is not client, server or hpc",
				 arguments->workload);
	return NULL;
}

static struct tacho_error *open_stream(struct stat_output *output)
{
	const struct stat_output_arguments *arguments = output->arguments;

	if (arguments->path && arguments->log_fd >= 0)
		return error_new("-o and --log-fd cannot go together");
	if (arguments->log_fd != -1) {
		int flags = fcntl(arguments->log_fd, F_GETFL);

		if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
			return error_hint(
				error_new("--log-fd: descriptor %d is not open for writing",
					  arguments->log_fd),
				"open it in the shell, as in 3>counts.txt");
		output->stream = OUT_FD(arguments->log_fd, "to the --log-fd descriptor");
	} else if (arguments->path && !text_equal(arguments->path, "-")) {
		int fd = open(arguments->path,
			      O_WRONLY | O_CREAT | O_CLOEXEC | (arguments->append ? O_APPEND : 0),
			      0666);

		if (fd < 0)
			return error_from_errno(errno, "cannot write %s", arguments->path);
		output->stream = OUT_FD(fd, arguments->path);
		output->owns_fd = output->is_new = true;
	}
	return NULL;
}

struct tacho_error *stat_output_open(struct invocation *call,
				     const struct stat_output_arguments *arguments,
				     struct stat_output *output)
{
	*output = (struct stat_output){.call = call,
				       .arguments = arguments,
				       .stream = OUT_FD(STDERR_FILENO, "to standard error"),
				       .notes = {.emit = print_note, .context = output},
				       .printer = {.out = &output->stream, .field = OUT_MEMORY}};
	TRY(choose_style(arguments, &output->printer.style));
	TRY(open_stream(output));
	output->printer.style.colour = wants_colour(output->stream.fd);
	return NULL;
}

void stat_output_close(struct stat_output *output)
{
	if (output->stream.length)
		tacho_error_free(out_flush(&output->stream));
	if (output->owns_fd)
		close(output->stream.fd);
	out_free(&output->stream);
	interner_free(&output->said);
	stat_printer_free(&output->printer);
	results_free(&output->results);
	tallies_free(&output->tallies);
}

static void caution_about_sums(struct stat_output *output)
{
	VEC_FOREACH(row, &output->results.rows) {
		if (row->is_unlike_sum) {
			note(&output->notes,
			     "%s is summed over core types, on which the same work takes different "
			     "counts",
			     row->name);
			break;
		}
	}
}

struct tacho_error *stat_output_begin(struct stat_output *output, struct count_plan *plan,
				      const struct topology *topology)
{
	const struct stat_output_arguments *arguments = output->arguments;
	const struct stat_style *style = &output->printer.style;
	bool for_people = style->format == STAT_TEXT;
	struct result_options options = {
		.no_merge = arguments->no_merge || arguments->aggregation == AGGREGATE_CPU,
		.hybrid_merge = arguments->hybrid_merge,
		.totals = for_people && arguments->aggregation != AGGREGATE_CPU,
		.figures = !plan->metrics.instances.count,
		.draw_apart = for_people && !style->metric_only,
		.notes = &output->notes,
	};

	results_free(&output->results);
	tallies_free(&output->tallies);
	output->tallies = (struct tallies){.list = &plan->list,
					   .options = {.aggregation = arguments->aggregation,
						       .cache_level = arguments->cache_level,
						       .no_scale = arguments->no_scale,
						       .topology = topology,
						       .target = plan->target}};
	output->printer.results = &output->results;
	TRY(results_init(plan, &options, &output->results));
	if (style->metric_only && !output->results.columns.count)
		return error_hint(error_new("--metric-only has no metric to show for these events"),
				  "name some with -M");
	caution_about_sums(output);
	return out_flush(&output->stream);
}

/* An earlier result is given up only when there is a new one. */
static struct tacho_error *start_file(struct stat_output *output)
{
	time_t now = time(NULL);
	struct stat status;
	char date[32];

	output->is_new = false;
	if (!output->arguments->append && fstat(output->stream.fd, &status) == 0 &&
	    S_ISREG(status.st_mode) && ftruncate(output->stream.fd, 0) < 0)
		return error_from_errno(errno, "cannot write %s", output->arguments->path);
	if (output->printer.style.format != STAT_JSON)
		out_printf(&output->stream, "# started on %s\n", ctime_r(&now, date));
	return NULL;
}

struct tacho_error *stat_output_print(struct stat_output *output,
				      const struct stat_summary *summary)
{
	TRY(results_fill(&output->results, &output->tallies));
	if (output->silent)
		return NULL;
	if (output->is_new)
		TRY(start_file(output));
	return stat_print(&output->printer, summary);
}

struct tacho_error *stat_output_interval(struct stat_output *output, const struct readings *change,
					 uint64_t time)
{
	tallies_reset(&output->tallies);
	TRY(tallies_add(&output->tallies, change));
	output->printer.time = time;
	if (output->arguments->interval_clear && output->printer.style.format == STAT_TEXT) {
		out_text(&output->stream, CLEAR_SCREEN);
		output->printer.prints = 0;
	}
	return stat_output_print(output, NULL);
}
