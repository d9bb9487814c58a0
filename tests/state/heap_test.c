/* Heap blocks, and the frees that they are matched to. */
#include "common/memory.h"
#include "tests/support/user_script.h"

#define MALLOC "lttng_ust_libc:malloc "
#define REALLOC "lttng_ust_libc:realloc "
#define FREE "lttng_ust_libc:free ptr="
#define BLOCKS "SELECT pid, ts, address, bytes, freed_ts, status FROM allocations"

static void every_allocator_makes_a_block_unless_it_fails(void **state)
{
    (void)state;
    struct db *db = index_script(
        USER_SPACE
        "0 cpu0 " MALLOC "size=10 ptr=0x10 ctx.vpid=5 ctx.vtid=5;"
        "1 cpu0 lttng_ust_libc:calloc nmemb=3 size=7 ptr=0x20;"
        "2 cpu0 lttng_ust_libc:memalign alignment=16 size=30 ptr=0x30;"
        "3 cpu0 lttng_ust_libc:posix_memalign out_ptr=0x40 alignment=16 size=40 result=0;"
        "4 cpu0 lttng_ust_libc:posix_memalign out_ptr=0x50 alignment=3 size=50 result=22;"
        "5 cpu0 " MALLOC "size=60 ptr=0;"
        "6 cpu0 " FREE "0;"
        "7 cpu0 " FREE "0x99;"
        "8 cpu0 " FREE "0x20");
    expect_rows(db, BLOCKS,
                "5|0|0x10|10|NULL|no_end; 5|1|0x20|21|8|complete; "
                "5|2|0x30|30|NULL|no_end; 5|3|0x40|40|NULL|no_end");
}

static void a_realloc_frees_one_block_and_makes_another(void **state)
{
    (void)state;
    struct db *db =
        index_script(USER_SPACE "0 cpu0 " REALLOC "in_ptr=0 size=1 ptr=0x10 ctx.vpid=5 ctx.vtid=5;"
                                "1 cpu0 " REALLOC "in_ptr=0x10 size=2 ptr=0x10;"
                                "2 cpu0 " REALLOC "in_ptr=0x10 size=3 ptr=0x20;"
                                "3 cpu0 " REALLOC "in_ptr=0x20 size=999 ptr=0;"
                                "4 cpu0 " REALLOC "in_ptr=0x20 size=0 ptr=0");
    expect_rows(db, BLOCKS, "5|0|0x10|1|1|complete; 5|1|0x10|2|2|complete; 5|2|0x20|3|4|complete");
}

static void a_realloc_may_be_logged_after_its_old_address_is_reused(void **state)
{
    (void)state;
    struct db *db =
        index_script(USER_SPACE "0 cpu0 " MALLOC "size=1 ptr=0x10 ctx.vpid=5 ctx.vtid=5;"
                                "10 cpu1 " MALLOC "size=2 ptr=0x10 ctx.vpid=5 ctx.vtid=6;"
                                "11 cpu0 " REALLOC "in_ptr=0x10 size=3 ptr=0x20;"
                                "20 cpu1 " FREE "0x10");
    expect_rows(db, BLOCKS,
                "5|0|0x10|1|11|complete; 5|10|0x10|2|20|complete; 5|11|0x20|3|NULL|no_end");
}

static void a_block_whose_free_may_be_missing_is_no_leak(void **state)
{
    (void)state;
    struct db *db =
        index_script(USER_SPACE "0 cpu0 " MALLOC "size=1 ptr=0x10 ctx.vpid=5 ctx.vtid=5;"
                                "10..20 cpu0 lose 1 events;"
                                "30 cpu0 " MALLOC "size=2 ptr=0x20;"
                                "40 cpu0 " MALLOC "size=3 ptr=0x20;"
                                "50 cpu0 mark");
    expect_rows(db, "SELECT bytes, dur, freed_ts, status FROM allocations",
                "1|50|NULL|lost; 2|10|NULL|lost; 3|10|NULL|no_end");
}

static void each_process_has_its_own_heap(void **state)
{
    (void)state;
    struct db *db =
        index_script(USER_SPACE "0 cpu0 " MALLOC "size=1 ptr=0x10 ctx.vpid=5 ctx.vtid=5;"
                                "1 cpu0 " MALLOC "size=2 ptr=0x10 ctx.vpid=7 ctx.vtid=7;"
                                "2 cpu0 " FREE "0x10 ctx.vpid=5 ctx.vtid=6");
    expect_rows(db,
                "SELECT pid, freed_ts, (SELECT tid FROM threads WHERE id = freeing_thread_id)"
                " FROM allocations",
                "5|2|6; 7|NULL|NULL");
}

static void threads_of_no_known_process_free_each_others_blocks(void **state)
{
    (void)state;
    struct db *db = index_script("@userspace; @context vtid; 0 cpu0 " MALLOC
                                 "size=1 ptr=0x10 ctx.vtid=5; 2 cpu0 " FREE "0x10 ctx.vtid=6");
    expect_rows(db, "SELECT tid, freed_ts FROM allocations", "5|2");
}

static void an_exec_ends_the_heap(void **state)
{
    (void)state;
    struct db *db =
        index_kernel_and_user("0 cpu0 sw 0>5; 20 cpu0 exec 5 /bin/true; 100 cpu0 mark",
                              USER_SPACE "10 cpu0 " MALLOC "size=1 ptr=0x10 ctx.vpid=5 ctx.vtid=5;"
                                         "30 cpu0 " FREE "0x10;"
                                         "100 cpu0 mark");
    expect_rows(db, "SELECT ts, dur, freed_ts, status FROM allocations", "10|10|NULL|no_end");
}

enum {
    PROCESSES = 6,
    ADDRESSES = 8,
    STEPS = 150,
    FIRST_PID = 10,
};

/* Each process has a whole heap of its own here, as it has in the machine. */
struct world {
    int bytes[PROCESSES][ADDRESSES]; /* 0 where there is no block */
    int count;
    struct buffer kernel, user, frees;
};

static void take_step(struct world *world, int step, uint64_t *seed)
{
    int process = (int)random_below(seed, (uint64_t)world->count);
    int place = (int)random_below(seed, ADDRESSES);
    int *bytes = &world->bytes[process][place];
    int pid = FIRST_PID + process;
    int ts = step * 10;
    uint64_t chance = random_below(seed, 30);
    if (chance < 2 && world->count < PROCESSES) {
        memcpy(world->bytes[world->count], world->bytes[process], sizeof world->bytes[0]);
        int child = FIRST_PID + world->count;
        buffer_printf(&world->kernel, "%d cpu%d fork %d>%d; %d cpu%d sw 0>%d;", ts, process, pid,
                      child, ts + 1, world->count++, child);
    } else if (chance == 2) {
        memset(world->bytes[process], 0, sizeof world->bytes[0]);
        buffer_printf(&world->kernel, "%d cpu%d exec %d /bin/x;", ts, process, pid);
    } else if (*bytes) {
        buffer_printf(&world->user, "%d cpu%d " FREE "%d ctx.vpid=%d ctx.vtid=%d;", ts, process,
                      place + 1, pid, pid);
        buffer_printf(&world->frees, "%s%d|%d|%d", world->frees.length ? "; " : "", ts, pid,
                      *bytes);
        *bytes = 0;
    } else {
        *bytes = step;
        buffer_printf(&world->user, "%d cpu%d " MALLOC "size=%d ptr=%d ctx.vpid=%d ctx.vtid=%d;",
                      ts, process, step, place + 1, pid, pid);
    }
}

static void every_free_finds_its_block_through_any_forks(void **state)
{
    (void)state;
    for (uint64_t round = 1; round <= 12; round++) {
        uint64_t seed = round;
        struct world world = {.count = 1};
        buffer_printf(&world.kernel, "@cpus %d; 0 cpu0 sw 0>%d;", PROCESSES, FIRST_PID);
        buffer_printf(&world.user, USER_SPACE "@cpus %d; 0 cpu0 mark;", PROCESSES);
        for (int step = 1; step < STEPS; step++) {
            take_step(&world, step, &seed);
        }
        buffer_printf(&world.kernel, "%d cpu0 mark", STEPS * 10);
        buffer_printf(&world.user, "%d cpu0 mark", STEPS * 10);
        struct db *db =
            index_kernel_and_user(buffer_string(&world.kernel), buffer_string(&world.user));
        expect_rows(db, "SELECT freed_ts, pid, bytes FROM allocations WHERE freed_ts ORDER BY 1",
                    buffer_string(&world.frees));
        expect_rows(
            db,
            "SELECT * FROM allocations a JOIN processes p ON p.id = a.process_id"
            " WHERE iif(is_inherited, ts <> p.start_ts OR freed_ts IS NULL, ts <> bytes * 10)",
            "");
        buffer_free(&world.kernel);
        buffer_free(&world.user);
        buffer_free(&world.frees);
    }
}

static void a_late_realloc_finds_its_block_however_often_the_address_was_reused(void **state)
{
    (void)state;
    struct db *db = index_script(
        USER_SPACE "0 cpu0 lttng_ust_libc:malloc size=1 ptr=16 ctx.vpid=5 ctx.vtid=5;"
                   "10 cpu0 lttng_ust_libc:malloc size=2 ptr=16 ctx.vtid=6;"
                   "20 cpu0 lttng_ust_libc:free ptr=16;"
                   "30 cpu0 lttng_ust_libc:malloc size=3 ptr=16;"
                   "40 cpu0 lttng_ust_libc:realloc in_ptr=16 size=4 ptr=32;"
                   "50 cpu0 lttng_ust_libc:realloc in_ptr=16 size=5 ptr=48 ctx.vtid=5");
    expect_rows(db, "SELECT bytes, freed_ts FROM allocations", "1|50; 2|20; 3|40; 4|NULL; 5|NULL");
}

static void threads_of_unknown_processes_may_hold_one_address_each(void **state)
{
    (void)state;
    struct db *db = index_script("@userspace; @context vtid;"
                                 "0 cpu0 lttng_ust_libc:malloc size=1 ptr=16 ctx.vtid=5;"
                                 "10 cpu0 lttng_ust_libc:malloc size=2 ptr=16 ctx.vtid=6;"
                                 "20 cpu0 lttng_ust_libc:free ptr=16 ctx.vtid=5;"
                                 "30 cpu0 lttng_ust_libc:free ptr=16 ctx.vtid=6");
    expect_rows(db, "SELECT bytes, freed_ts FROM allocations", "1|20; 2|30");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_allocator_makes_a_block_unless_it_fails),
        cmocka_unit_test(a_realloc_frees_one_block_and_makes_another),
        cmocka_unit_test(a_realloc_may_be_logged_after_its_old_address_is_reused),
        cmocka_unit_test(a_block_whose_free_may_be_missing_is_no_leak),
        cmocka_unit_test(each_process_has_its_own_heap),
        cmocka_unit_test(threads_of_no_known_process_free_each_others_blocks),
        cmocka_unit_test(an_exec_ends_the_heap),
        cmocka_unit_test(every_free_finds_its_block_through_any_forks),
        cmocka_unit_test(a_late_realloc_finds_its_block_however_often_the_address_was_reused),
        cmocka_unit_test(threads_of_unknown_processes_may_hold_one_address_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
