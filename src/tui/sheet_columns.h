/* The steps of sheet_build that concern the columns. */
#pragma once

#include "tui/sheet.h"

MUST_CHECK struct tacho_error *sheet_choose_columns(struct sheet *sheet);
MUST_CHECK struct tacho_error *sheet_measure_columns(struct sheet *sheet);
