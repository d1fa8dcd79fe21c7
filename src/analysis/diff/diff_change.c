#include "analysis/diff/diff_change.h"

/* A share from 0 to 1, and how far the truth may lie below and above it. */
struct bounded_share {
	double value, below, above;
};

double normal_deviations(double chance)
{
	double low = 0, high = 10;

	while (high - low > 1e-6) {
		double middle = (low + high) / 2;

		*(erfc(middle / M_SQRT2) > chance ? &low : &high) = middle;
	}
	return high;
}

double deviations_for_comparisons(size_t count)
{
	return normal_deviations(FALSE_ALARM_CHANCE / (double)MAX(count, 1));
}

/* The chance that Student's t is nearer to zero than sqrt(freedom) * tan(angle). */
static double student_within(double angle, size_t freedom)
{
	bool is_odd = freedom % 2;
	double term = is_odd ? cos(angle) : 1, sum = 0;

	for (size_t power = is_odd; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cos(angle) * cos(angle) * (double)(power + 1) / (double)(power + 2);
	}
	return is_odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_deviations(double chance, size_t freedom)
{
	double low = 0, high = M_PI_2;

	while (freedom && high - low > 1e-9) {
		double middle = (low + high) / 2;

		*(1 - student_within(middle, freedom) > chance ? &low : &high) = middle;
	}
	return sqrt((double)freedom) * tan(low);
}

double portion_percent(struct portion portion)
{
	return portion.whole.sum ? 100 * portion.part.sum / portion.whole.sum : 0;
}

/* As many samples of equal weight as would leave the share this uncertain. */
static double effective_samples(struct portion portion, double share)
{
	double others = MAX(portion.whole.squares - portion.part.squares, 0);
	double spread = (1 - share) * (1 - share) * portion.part.squares + share * share * others;
	double scale = portion.whole.sum * portion.whole.sum;

	return share > 0 && share < 1 - 1e-9 && spread > 0 ? share * (1 - share) * scale / spread
							   : scale / portion.whole.squares;
}

/* Wilson's score interval, which stays sound for a few samples and for none. */
static struct bounded_share share_of(struct portion portion, double deviations)
{
	if (!portion.whole.sum)
		return (struct bounded_share){.value = 0, .below = 0, .above = 1};
	double share = MIN(portion.part.sum / portion.whole.sum, 1);
	double pull = deviations * deviations / effective_samples(portion, share);
	double centre = (share + pull / 2) / (1 + pull);
	double reach = sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull);

	return (struct bounded_share){
		.value = share, .below = share - (centre - reach), .above = centre + reach - share};
}

static struct change judged(double value, double low, double high, double unchanged)
{
	return (struct change){.value = value,
			       .low = low,
			       .high = high,
			       .direction = (low > unchanged) - (high < unchanged)};
}

/* Newcombe's interval for a difference of two shares. */
struct change change_of_share(struct portion older, struct portion newer, double deviations)
{
	struct bounded_share before = share_of(older, deviations),
			     after = share_of(newer, deviations);
	double change = after.value - before.value;

	return judged(100 * change, 100 * (change - hypot(after.below, before.above)),
		      100 * (change + hypot(after.above, before.below)), 0);
}

/* This and the next treat the number of samples as a Poisson count. */
struct change change_of_ratio(struct amount older, struct amount newer, double deviations)
{
	double ratio = newer.sum / older.sum;
	double factor = exp(deviations * hypot(sqrt(older.squares) / older.sum,
					       sqrt(newer.squares) / newer.sum));

	return judged(ratio, ratio / factor, ratio * factor, 1);
}

struct change change_of_weighted(struct amount older, double old_factor, struct amount newer,
				 double new_factor, double deviations)
{
	double change = newer.sum * new_factor - older.sum * old_factor;
	double reach = deviations *
		       hypot(old_factor * sqrt(older.squares), new_factor * sqrt(newer.squares));

	return judged(change, change - reach, change + reach, 0);
}

static struct amount run_amount(struct run_amounts runs, size_t run)
{
	double scale = !runs.wholes ? 1 : runs.wholes[run].sum ? 100 / runs.wholes[run].sum : 0;

	return (struct amount){.sum = runs.parts[run].sum * scale,
			       .squares = runs.parts[run].squares * scale * scale};
}

struct amount mean_amount(struct run_amounts runs)
{
	struct amount all = {0};
	double count = (double)runs.count;

	for (size_t run = 0; run < runs.count; run++)
		amount_add(&all, run_amount(runs, run));
	return (struct amount){.sum = all.sum / count, .squares = all.squares / count / count};
}

static double relative_squares(struct run_amounts runs, double mean)
{
	double sum = 0;

	for (size_t run = 0; mean && run < runs.count; run++)
		sum += pow(run_amount(runs, run).sum / mean - 1, 2);
	return sum;
}

/* Both versions are taken to vary by the same share of their means, so one run of either will do.
 */
struct growth growth_between(struct run_amounts older, struct run_amounts newer,
			     struct margins margins)
{
	struct amount before = mean_amount(older), after = mean_amount(newer);
	double sampling = before.squares + after.squares, change = after.sum - before.sum;
	double relative =
		(relative_squares(older, before.sum) + relative_squares(newer, after.sum)) /
		(double)MAX(older.count + newer.count - 2, 1);
	double seen = relative * (before.sum * before.sum / (double)older.count +
				  after.sum * after.sum / (double)newer.count);
	double reach = MAX(margins.sampling * sqrt(sampling), margins.runs * sqrt(seen));

	if (isnan(margins.sampling))
		reach = NAN;
	return (struct growth){.before = before.sum,
			       .after = after.sum,
			       .change = judged(change, change - reach, change + reach, 0)};
}
