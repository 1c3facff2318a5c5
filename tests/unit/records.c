#include "tests/unit/records.h"

#include "runner/record/identity.h"

#include <stdlib.h>
#include <string.h>

static const char usual[] =
    "{'schema':1,'id':'a','scope':'step','time':'2026-01-01T00:00:00Z','valid':true,'step_record':'"
    "s',"
    "'workload':{'name':'bert','size':'full','sizes':{'layers':24},'batch':1,'precision':'fp32',"
    "'weights':{'source':'seeded','digest':'aaaaaaaa'},"
    "'engine':{'name':'native','version':'0.1.0','kernels':'avx2'}},"
    "'result':{'throughput':3,'unit':'samples/s','latency_ms':{'p50':5,'p99':9,'queries':10}},"
    "'allocation':{'partition':'cpu','nodes':'n1','node':'n1','node_count':1,'tasks':1,'exclusive':"
    "true},"
    "'platform':{'cpu_name':'epyc','sockets':2,'cores':64},"
    "'placement':{'requested':{'policy':'compact','smt':'off','pin':false},"
    "'planned':{'cpus':'0-3','threads':4,'memory_policy':'local'},"
    "'observed':{'cpus':'0-3','cores':4},'oversubscribed':false},"
    "'measurement':{'scenario':'offline','instances':1,'duration':5,'window':{'start':100,'end':"
    "110},"
    "'repeats':[{'samples':10,'seconds':5,'throughput':2},{'samples':30,'seconds':5,'throughput':6}"
    "]}}";

static json_t *parse(const char *text)
{
    char *copy = strdup(text);
    made(copy);
    for (char *quote; (quote = strchr(copy, '\''));)
        *quote = '"';
    json_t *value = json_loads(copy, 0, NULL);
    check(value, "not JSON: %s", text);
    free(copy);
    return value;
}

struct measurement *record_with(const char *changes)
{
    struct measurement *measurement;
    json_t *record = parse(usual), *more = parse(changes);
    holds(json_object_update_recursive(record, more) == 0);
    char *line = json_line(record);
    holds(line && record_read(line, strlen(line), "test", 1, &measurement, &fault) == 1);
    free(line);
    json_decref(record);
    json_decref(more);
    return measurement;
}

bool have_one_identity(const struct measurement *a, const struct measurement *b)
{
    struct identity first, second;
    identity_of(a, &first);
    identity_of(b, &second);
    bool differ = identity_differs(&first, &second, fault.text, sizeof fault.text);
    holds(differ == (identity_digest(&first, TERM_COUNT) != identity_digest(&second, TERM_COUNT)));
    return !differ;
}

bool says(const struct sentences *sentences, const char *words)
{
    for (size_t i = 0; i < sentences->count; i++)
        if (strstr(sentences->items[i], words))
            return true;
    return false;
}
