/* The function, file and line at a position in a binary that is known to be the right one. */
#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "tests/support/bytes.h"
#include "tests/support/transcript.h"
#include "tests/symbols/samples.h"

static struct symbols *symbols;

static struct code_place find(const char *path, enum origin origin, uint64_t position)
{
    return symbols_find(symbols, &(struct binary_identity){.path = text_of(path)}, origin,
                        position);
}

static const char *name_at(const char *path, uint64_t position)
{
    return describe(find(path, ORIGIN_IMAGE, position));
}

/* The last of the lines that addr2line gives for an address is the outermost call's. */
static void expect_lines_of_addr2line(const char *path, enum origin origin, const char *function)
{
    struct extent extent = extent_of(path, function);
    assert_true(extent.size > 0);
    struct buffer ours = {0};
    for (uint64_t i = 0; i < extent.size; i++) {
        struct code_place place = find(path, origin, extent.start + i);
        assert_string_equal(describe((struct code_place){.problem = place.function}), function);
        assert_int_equal(place.into_function, i);
        buffer_printf(&ours, "%.*s:%" PRId64 "\n", (int)place.file.length, place.file.data,
                      place.line);
    }
    assert_string_equal(buffer_string(&ours),
                        output_of("printf '%%x\\n' $(seq %" PRIu64 " %" PRIu64 ") 0 | "
                                  "addr2line -aie '%s' | sed 's/ (discriminator.*//' | "
                                  "awk '/^0x/ && last { print last } { last = $0 }'",
                                  extent.start, extent.start + extent.size - 1, path));
    buffer_free(&ours);
}

static void every_byte_agrees_with_addr2line(void **state)
{
    (void)state;
    const char *const movable[] = {SAMPLE("pie"), SAMPLE("other"), SAMPLE("library.so"),
                                   SAMPLE("dwarf4"), SAMPLE("no_aranges")};
    for (size_t i = 0; i < COUNT_OF(movable); i++) {
        expect_lines_of_addr2line(movable[i], ORIGIN_IMAGE, "busy");
        expect_lines_of_addr2line(movable[i], ORIGIN_IMAGE, "private_helper");
    }
    expect_lines_of_addr2line(SAMPLE("fixed"), ORIGIN_ADDRESS, "busy");
}

static void inlined_code_has_the_line_of_its_outermost_call(void **state)
{
    (void)state;
    uint64_t inlined = strtoull(output_of("objdump -dl '%s' | grep -A 3 'inlined.h:8' | "
                                          "grep -m 1 '^ *[0-9a-f]*:'",
                                          SAMPLE("pie")),
                                NULL, 16);
    expect_part(name_at(SAMPLE("pie"), inlined), " program.c:16");
}

static void split_dwarf_gives_a_function_and_no_line(void **state)
{
    (void)state;
    assert_string_equal(name_at(SAMPLE("skeleton"), extent_of(SAMPLE("skeleton"), "busy").start),
                        "busy+0");
}

static void each_origin_reaches_the_same_code(void **state)
{
    (void)state;
    const char *fixed = SAMPLE("fixed");
    uint64_t address = extent_of(fixed, "main").start;
    uint64_t offset = strtoull(
        output_of("objdump -dF '%s' | sed -n 's/.*<main> (File Offset: \\(.*\\)):/\\1/p'", fixed),
        NULL, 16);
    uint64_t image = strtoull(
        output_of("readelf -lW '%s' | awk '$1 == \"LOAD\" { print $3 }'", fixed), NULL, 16);
    assert_int_not_equal(image, 0);
    const char *expected = describe(find(fixed, ORIGIN_ADDRESS, address));
    expect_part(expected, "main+0 program.c:");
    assert_string_equal(describe(find(fixed, ORIGIN_FILE, offset)), expected);
    assert_string_equal(describe(find(fixed, ORIGIN_IMAGE, address - image)), expected);
    assert_string_equal(describe(find(fixed, ORIGIN_FILE, address)), "");
}

static void only_a_fixed_program_has_fixed_addresses(void **state)
{
    (void)state;
    struct binary_identity fixed = {.path = text_of(SAMPLE("fixed"))};
    struct binary_identity pie = {.path = text_of(SAMPLE("pie"))};
    uint64_t in_pie = extent_of(SAMPLE("pie"), "busy").start;
    assert_true(
        symbols_has_fixed_address(symbols, &fixed, extent_of(SAMPLE("fixed"), "busy").start));
    assert_false(
        symbols_has_fixed_address(symbols, &fixed, extent_of(SAMPLE("fixed"), "sink").start));
    assert_false(symbols_has_fixed_address(symbols, &pie, in_pie));
    assert_string_equal(describe(symbols_find(symbols, &pie, ORIGIN_ADDRESS, in_pie)), "");
}

static void a_stripped_library_names_only_what_it_exports(void **state)
{
    (void)state;
    const char *stripped = SAMPLE("stripped.so");
    assert_string_equal(name_at(stripped, extent_of(SAMPLE("library.so"), "busy").start + 2),
                        "busy+2");
    assert_string_equal(name_at(stripped, extent_of(SAMPLE("library.so"), "private_helper").start),
                        "");
}

static void names_are_demangled(void **state)
{
    (void)state;
    uint64_t start = extent_of(SAMPLE("shapes.so"), "_ZNK6shapes6square4areaEi").start;
    assert_string_equal(name_at(SAMPLE("shapes.so"), start),
                        "shapes::square::area(int) const+0 shapes.cpp:7");
}

static void stubs_are_named_for_what_they_call(void **state)
{
    (void)state;
#ifndef __x86_64__
    skip();
#endif
    uint64_t stub =
        strtoull(output_of("objdump -d '%s' | grep '<getenv@plt>:'", SAMPLE("pie")), NULL, 16);
    assert_string_equal(name_at(SAMPLE("pie"), stub + 1), "getenv@plt+1");
}

static void put_each(struct bytes *out, size_t size, const uint32_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bytes_put(out, size, values[i]);
    }
}

#define PUT(out, size, ...) \
    put_each(out, size, (uint32_t[]){__VA_ARGS__}, COUNT_OF(((uint32_t[]){__VA_ARGS__})))

/* A big-endian 32-bit ARM program, whose code is at 0x8000 and at 0x1000 in the file. */
static const char *write_arm_program(void)
{
    static const struct {
        const char *name;
        uint32_t value, size, binding;
    } table[] = {
        {"thumb", 0x8001, 0x10, STB_GLOBAL},    {"local_alias", 0x8020, 0x10, STB_LOCAL},
        {"__weak", 0x8020, 0x10, STB_WEAK},     {"outer", 0x8040, 0x40, STB_GLOBAL},
        {"inner", 0x8050, 0x10, STB_LOCAL},     {"sizeless", 0x8090, 0, STB_GLOBAL},
        {"cfree@V1", 0x80a0, 0x10, STB_GLOBAL}, {"free@@V2", 0x80a0, 0x10, STB_GLOBAL},
        {"caf\xe9", 0x80b0, 0x10, STB_GLOBAL},
    };
    const uint32_t sections_at = 84;
    const uint32_t symbols_at = sections_at + 3 * sizeof(Elf32_Shdr);
    const uint32_t symbol_bytes = COUNT_OF(table) * sizeof(Elf32_Sym);
    const uint32_t name_bytes = 16;
    struct bytes out = {.is_big_endian = true};
    PUT(&out, 1, 0x7f, 'E', 'L', 'F', ELFCLASS32, ELFDATA2MSB, EV_CURRENT);
    bytes_pad_to(&out, EI_NIDENT);
    PUT(&out, 2, ET_EXEC, EM_ARM);
    PUT(&out, 4, EV_CURRENT, 0x8000, sizeof(Elf32_Ehdr), sections_at, 0);
    PUT(&out, 2, sizeof(Elf32_Ehdr), sizeof(Elf32_Phdr), 1, sizeof(Elf32_Shdr), 3, 0);
    PUT(&out, 4, PT_LOAD, 0x1000, 0x8000, 0x8000, 0x100, 0x100, PF_R | PF_X, 0x1000);
    bytes_pad_to(&out, sections_at + sizeof(Elf32_Shdr));
    PUT(&out, 4, 0, SHT_SYMTAB, 0, 0, symbols_at, symbol_bytes, 2, 0, 4, sizeof(Elf32_Sym));
    PUT(&out, 4, 0, SHT_STRTAB, 0, 0, symbols_at + symbol_bytes, COUNT_OF(table) * name_bytes, 0, 0,
        1, 0);
    for (uint32_t i = 0; i < COUNT_OF(table); i++) {
        PUT(&out, 4, i * name_bytes, table[i].value, table[i].size);
        PUT(&out, 1, ELF32_ST_INFO(table[i].binding, STT_FUNC), 0, 0, 1);
    }
    for (uint32_t i = 0; i < COUNT_OF(table); i++) {
        bytes_pad_to(&out, symbols_at + symbol_bytes + i * name_bytes);
        bytes_put_string(&out, table[i].name);
    }
    bytes_pad_to(&out, 0x1100);
    const char *path = scratch_path("arm");
    write_test_file(path, out.buffer.data, out.buffer.length);
    buffer_free(&out.buffer);
    return path;
}

static void another_machines_symbols_keep_their_bounds_and_ranks(void **state)
{
    (void)state;
    static const struct {
        uint64_t into_code;
        const char *name;
    } cases[] = {
        {0x00, "thumb+0"},    {0x01, "thumb+0"}, {0x0e, "thumb+14"}, {0x10, ""},
        {0x20, "__weak+0"},   {0x54, "inner+4"}, {0x60, "outer+32"}, {0x80, ""},
        {0x90, "sizeless+0"}, {0x92, ""},        {0xa0, "free+0"},   {0xb0, "caf\\xe9+0"},
    };
    const char *path = write_arm_program();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(describe(find(path, ORIGIN_FILE, 0x1000 + cases[i].into_code)),
                            cases[i].name);
        assert_string_equal(name_at(path, cases[i].into_code), cases[i].name);
    }
}

static void a_file_cut_short_gives_the_right_name_or_a_problem(void **state)
{
    (void)state;
    struct text whole = contents_of(SAMPLE("pie"));
    uint64_t busy = extent_of(SAMPLE("pie"), "busy").start;
    uint64_t seed = 1;
    for (int i = 0; i < 50; i++) {
        const char *path = path_in(new_scratch_folder(), "cut");
        write_test_file(path, whole.data, random_below(&seed, whole.length >> i % 8));
        struct code_place place = find(path, ORIGIN_FILE, busy);
        expect_part(describe(place), place.function.data ? "busy+0" : path);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_byte_agrees_with_addr2line),
        cmocka_unit_test(inlined_code_has_the_line_of_its_outermost_call),
        cmocka_unit_test(split_dwarf_gives_a_function_and_no_line),
        cmocka_unit_test(each_origin_reaches_the_same_code),
        cmocka_unit_test(only_a_fixed_program_has_fixed_addresses),
        cmocka_unit_test(a_stripped_library_names_only_what_it_exports),
        cmocka_unit_test(names_are_demangled),
        cmocka_unit_test(stubs_are_named_for_what_they_call),
        cmocka_unit_test(another_machines_symbols_keep_their_bounds_and_ranks),
        cmocka_unit_test(a_file_cut_short_gives_the_right_name_or_a_problem),
    };
    symbols = open_symbols((struct symbols_options){.sysroot = "/"});
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    symbols_free(symbols);
    return failures;
}
