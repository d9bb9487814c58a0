/*
 * Runs a job again and again, with a fault at another of its steps each time, and checks what is
 * promised of every failure. By default one step is drawn. In the environment:
 *
 *     FAULT_STEPS=all   every step, or FAULT_STEPS=N for N of them
 *     FAULT_JOB=TEXT    only the jobs whose name holds this
 *     FAULT=TEXT        and the same for the faults
 */
#pragma once

#include "tests/faults/trap.h"

/* It runs in a folder with in/, an empty tmp/, and out/, where it writes out/result*. */
struct job {
    const char *name;
    const char *arguments[12];
    const char *old;        /* the folder that out/ starts as a copy of, or NULL */
    const char *input_path; /* of standard input */
    const char *victim;     /* the file of in/ that faults of the input strike */
    bool changes_in_place;  /* by a transaction on out/result.db */
    bool follows;           /* it is sent SIGTERM when it first rests */
};

enum blow {
    BLOW_FAIL,       /* the call fails with `number` */
    BLOW_FAIL_ON,    /* and so do all later ones of those kinds */
    BLOW_SIGNAL,     /* `number` */
    BLOW_RIVAL,      /* the same command runs from start to end */
    BLOW_SHRINK,     /* the victim loses its second half */
    BLOW_REMOVE,     /* the victim */
    BLOW_REPLACE,    /* a file of zeros takes the victim's name */
    BLOW_OVERWRITE,  /* its second half becomes zeros */
    BLOW_SIZE_LIMIT, /* each step has a larger limit on files, from 10 bytes to 640 kB */
    BLOW_ALLOCATION, /* a step is an allocation */
};

struct fault {
    const char *name;
    enum blow blow;
    unsigned calls; /* the kinds that are its steps */
    int number;
};

/* The folder of the jobs. */
const char *stage_path(const char *name);

void sweep(const struct job *jobs, size_t job_count, const struct fault *fault);
