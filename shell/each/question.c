#include "shell/each/question.h"

#include "common/temporary.h"
#include "shell/analysis/analysis.h"
#include "shell/each/spool.h"
#include "shell/session/runner.h"

static bool ask(const struct question *question, struct session *session, struct output *output,
                struct error *error)
{
    return question->script
               ? run_script(session, question->script, question->parameters, output, error)
               : analysis_run(session, question->analysis, question->parameters, output, error);
}

static bool check_one_result(const struct output *output, struct error *error)
{
    return output->result_count == 1 ||
           error_set(error, output->result_count
                                ? "with --each, only one statement may give a result"
                                : "no statement gives a result");
}

bool question_answer(const struct question *question, const char *path, FILE *rows,
                     struct error *error)
{
    struct session session;
    struct output output = spool_output(rows);
    bool done = session_open(&session, path, question->window, error) &&
                ask(question, &session, &output, error) && check_one_result(&output, error);
    session_close(&session);
    if (ferror(rows)) {
        error_wrap(error, "cannot set its rows aside in %s", temporary_parent());
    }
    return done;
}
