/* What leaky.c plants, for the tests that look for it. */
#pragma once

enum {
    LEAKY_REQUESTS = 100, /* calls of serve_request() and use_block() */
    LEAKY_USED_BYTES = 111,
    LEAKY_GROWN_BYTES = 2222,
    LEAKY_LEAKS = 7, /* calls of leak_block() */
    LEAKY_LEAK_BYTES = 4321,
    LEAKY_CHILD_LEAK_BYTES = 555,     /* once, by leak_in_child() */
    LEAKY_HOLD_NS = 20 * 1000 * 1000, /* the least that wait_for_ledger() waits */
};
