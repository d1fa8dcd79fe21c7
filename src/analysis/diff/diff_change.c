#include "analysis/diff/diff_change.h"

#include <math.h>

#define FALSE_ALARM_CHANCE 0.05

/* A share from 0 to 1, and how far the truth may lie below and above it. */
struct bounded_share {
	double value, below, above;
};

double deviations_for_comparisons(size_t count)
{
	double chance = FALSE_ALARM_CHANCE / (double)MAX(count, 1), low = 0, high = 10;

	while (high - low > 1e-6) {
		double middle = (low + high) / 2;

		*(erfc(middle / M_SQRT2) > chance ? &low : &high) = middle;
	}
	return high;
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
