/* Turns the messages of a live session, of all its streams in order of time, into news. */
#pragma once

#include <babeltrace2/babeltrace.h>

#include "indexer/readers/live/news.h"

struct recorder;

/* `is_under_way` says that the session had streams before the viewer came. */
struct recorder *recorder_new(bool is_under_way);
void recorder_free(struct recorder *recorder);

void recorder_take(struct recorder *recorder, const bt_message *message);
size_t recorder_waiting_bytes(const struct recorder *recorder);

/* Hands over all since the last call. The caller frees it. */
struct live_news recorder_flush(struct recorder *recorder);
