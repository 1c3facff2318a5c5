#include "tests/unit/check.h"

#include "runner/record/entry.h"
#include "runner/record/record.h"
#include "runner/workloads/workload.h"
#include "spank/util/text.h"

#include <stdlib.h>
#include <string.h>

#define CONTEXT                                                                                    \
    "part=cpu,nodes=n[1-2],tasks=2,excl=yes,cpu=epyc-7763,place=compact,cpus=0-15,threads=16,"     \
    "smt=off,numa=bind,mems=0,engine=avx2,prec=fp32,run=offline"

static const char example[] =
    "the user's own text dlbench/1{@a:" CONTEXT " resnet50@a=412.3/s,cv=0.8,n=5 "
    "bert@a=10.52/s,cv=1.1,n=5 @b:like=a,place=scatter,cpus=0-7+64-71,mems=0-1 "
    "resnet50@b=371.9/s,cv=2.4,n=5}";

static void assert_formats_as(struct comment *comment, const char *expected)
{
    char *text = comment_format(comment, COMMENT_BYTES, &fault);
    made(text);
    assert_string_equal(text, expected);
    free(text);
    comment_release(comment);
}

TEST(the_manuals_example_reads_and_writes_back)
{
    struct comment comment;
    succeeds(comment_parse(example, &comment, &fault));
    assert_int_equal(comment.count, 3);
    assert_string_equal(pairs_get(comment.entries[2].context, "cpus").text, "0-7,64-71");
    assert_string_equal(pairs_get(comment.entries[2].context, "cpu").text, "epyc-7763");
    struct measurement *bert = entry_expand(&comment.entries[1], &fault);
    made(bert);
    assert_true(bert->throughput == 10.52);
    measurement_destroy(bert);
    assert_formats_as(&comment, example);
}

TEST(a_record_becomes_an_escaped_entry)
{
    struct measurement *step = record_begin(SCOPE_TASK, "A b,}|+\xc3\xa9", &fault);
    made(step);
    step->valid = FLAG_NO;
    step->workload = "bert";
    step->batch = 8;
    step->size = "full";
    step->throughput = 12345.6;
    step->nodes = "n[1,3]";
    measurement_add_repeat(step, (struct repeat){0});
    struct comment comment;
    succeeds(comment_parse("x", &comment, &fault));
    succeeds(entry_add(&comment, step, &fault)); /* a task has no entry */
    step->scope = SCOPE_STEP;
    succeeds(entry_add(&comment, step, &fault));
    assert_string_equal(pairs_get(comment.entries[0].context, "tag").text, "A b,}|+\xc3\xa9");
    assert_formats_as(&comment, "x dlbench/1{@a:nodes=n[1+3],batch=8,tag=%41%20b%2c%7d%7c%2b%c3%a9 "
                                "bert@a=12346/s,n=1,valid=no}");
    measurement_destroy(step);
}

TEST(all_workloads_fit_in_768_bytes)
{
    struct comment comment;
    succeeds(comment_parse("", &comment, &fault));
    for (size_t row = 0; workload_at(row); row++)
        succeeds(comment_add(&comment, CONTEXT, workload_at(row)->name, "0.001234/s,cv=10.8,n=10",
                             &fault));
    char *text = comment_format(&comment, 768, &fault);
    check(text && !strstr(text, "more="), "%s", text);
    free(text);
    comment_release(&comment);
}

static void random_text(char *text, size_t pieces)
{
    static const char *const parts[] = {"a",        " ",   "}",  "{",        "|",         "\n",
                                        "dlbench/", "@a:", "\"", "\xc3\xa9", "0123456789"};
    for (*text = '\0'; pieces > 0; pieces--)
        text = stpcpy(text, parts[pick(0, COUNT_OF(parts) - 1)]);
}

TEST(overflow_keeps_the_newest_the_count_and_the_users_text)
{
    for (int round = 0; round < 300; round++) {
        char before[512], after[512], text[1100], context[128], result[64];
        struct comment comment, back;
        random_text(before, pick(0, 40));
        random_text(after, pick(0, 20));
        text_format(text, sizeof text, "%sdlbench/1{}%s", before, after);
        succeeds(comment_parse(text, &comment, &fault));
        size_t count = pick(1, 90);
        for (size_t i = 0; i < count; i++) {
            text_format(context, sizeof context, "part=cpu,place=compact,cpus=%zu%s", pick(0, 40),
                        pick(0, 3) ? "" : ",tag=x");
            text_format(result, sizeof result, "%zu/s,n=5", i + 1);
            succeeds(comment_add(&comment, context, "bert", result, &fault));
        }
        char *written = comment_format(&comment, COMMENT_BYTES, &fault);
        made(written);
        assert_true(strlen(written) <= COMMENT_BYTES);
        succeeds(comment_parse(written, &back, &fault));
        assert_string_equal(back.before, before);
        assert_string_equal(back.after, after);
        assert_int_equal(back.count + back.more, count);
        assert_true(back.more == 0 || strlen(written) > COMMENT_BYTES - 70);
        for (size_t i = 0; i < back.count; i++)
            assert_true(entry_equal(&back.entries[i], &comment.entries[back.more + i]));
        free(written);
        comment_release(&comment);
        comment_release(&back);
    }
}

TEST(a_full_comment_is_left_alone)
{
    char own[1020] = "";
    struct comment comment;
    memset(own, 'x', sizeof own - 1);
    succeeds(comment_parse(own, &comment, &fault));
    succeeds(comment_add(&comment, "a=b", "bert", "1/s", &fault));
    check(!comment_format(&comment, COMMENT_BYTES, &fault) && fault_says("no room"), "%s",
          fault.text);
    comment_release(&comment);
}

TEST(journals_that_are_not_shared_never_erase_each_other)
{
    struct comment journals[3] = {{0}}, comment;
    char *text = strdup(""), result[32];
    for (size_t total = 1; total <= 150; total++) {
        struct comment *journal = &journals[pick(0, 2)];
        text_format(result, sizeof result, "%zu/s,cv=1.0,n=5", total);
        succeeds(comment_add(journal, CONTEXT, "resnet50", result, &fault));
        succeeds(comment_parse(text, &comment, &fault));
        succeeds(comment_merge(&comment, journal, journal->count - 1, &fault));
        assert_int_equal(comment_measurements(&comment), total);
        free(text);
        made(text = comment_format(&comment, COMMENT_BYTES, &fault));
        comment_release(&comment);
    }
    free(text);
    for (size_t i = 0; i < COUNT_OF(journals); i++)
        comment_release(&journals[i]);
}

TEST(a_cut_off_comment_gives_only_whole_entries)
{
    struct comment whole, comment;
    succeeds(comment_parse(example, &whole, &fault));
    for (size_t length = 0; length < strlen(example); length++) {
        char text[sizeof example];
        text_format(text, sizeof text, "%.*s", (int)length, example);
        succeeds(comment_parse(text, &comment, &fault));
        assert_string_equal(comment.before, text);
        assert_true(comment.count < whole.count);
        for (size_t i = 0; i < comment.count; i++)
            assert_true(entry_equal(&comment.entries[i], &whole.entries[i]));
        comment_release(&comment);
    }
    comment_release(&whole);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_manuals_example_reads_and_writes_back),
        cmocka_unit_test(a_record_becomes_an_escaped_entry),
        cmocka_unit_test(all_workloads_fit_in_768_bytes),
        cmocka_unit_test(overflow_keeps_the_newest_the_count_and_the_users_text),
        cmocka_unit_test(a_full_comment_is_left_alone),
        cmocka_unit_test(journals_that_are_not_shared_never_erase_each_other),
        cmocka_unit_test(a_cut_off_comment_gives_only_whole_entries),
    };
    return RUN_TESTS(tests);
}
