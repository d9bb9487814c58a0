/*
 * A live session as an input that can grow: see resume.h. A relay sends nothing twice, so the
 * resume point keeps the items from its mark on, and the next input is those and the news.
 */
#pragma once

#include "indexer/readers/live/news.h"
#include "indexer/readers/resume.h"

/*
 * Like input_reopen(), or like input_open() if `saved` is NULL. The news must outlive the input.
 * The time between two connections becomes a loss, and another session is refused.
 */
struct input *live_input_open(const struct live_news *news, struct catalog *catalog,
                              struct codec *saved, struct error *error);

/* In place of input_save(). */
void live_input_save(struct input *input, struct input_mark mark, struct codec *codec);
