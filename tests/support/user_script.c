#include "tests/support/user_script.h"

struct db *index_kernel_and_user(const char *kernel_script, const char *user_script)
{
    const char *traces[] = {write_script(kernel_script), write_script(user_script)};
    return index_with((struct index_options){.traces = traces, .trace_count = 2},
                      formatted("%s; %s", kernel_script, user_script));
}
