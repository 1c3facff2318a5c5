#include "runner/cli/commands.h"

#include "runner/cli/picture.h"
#include "runner/cli/print.h"
#include "runner/measure/placing.h"
#include "spank/util/text.h"

struct question {
    struct request request;
    const char *topology, *cpus;
    size_t tasks;
    bool json;
};

static json_t *describe_task(const struct task_plan *task, const struct topology *topology)
{
    json_t *cpus = json_array();
    for (size_t i = 0; i < task->threads; i++)
        cpus = json_grow(cpus, json_count(task->thread_cpus[i]));
    return json_pack("{so so sI sI sI so}", "cpus", json_bitmap(task->cpus), "numa_nodes",
                     json_bitmap(task->nodes), "threads", (json_int_t)task->threads, "cores",
                     (json_int_t)topology_cores_in(topology, task->cpus), "hardware_threads",
                     (json_int_t)bitmap_count(task->cpus), "thread_cpus", cpus);
}

static int print_as_json(const struct plan *plan, const struct plan_scope *scope,
                         struct error *error)
{
    json_t *tasks = json_array(), *notes = json_array();
    for (size_t task = 0; task < plan->task_count; task++)
        tasks = json_grow(tasks, describe_task(&plan->tasks[task], scope->topology));
    char note[PLAN_NOTES_BYTES];
    for (size_t i = 0; plan_note_at(plan, i, note); i++)
        notes = json_grow(notes, json_text(note));
    json_t *answer = json_pack("{so so ss so so}", "requested",
                               placing_describe_request(&plan->request, "runner"), "cpus",
                               json_bitmap(scope->cpus), "memory_policy",
                               memory_policy_name(plan->memory), "tasks", tasks, "notes", notes);
    int status = print_json(answer, error);
    json_decref(answer);
    return status;
}

static hwloc_bitmap_t choose_cpus(const struct question *question, const struct topology *topology,
                                  struct error *error)
{
    hwloc_const_bitmap_t allowed = hwloc_topology_get_allowed_cpuset(topology->hwloc);
    if (!question->cpus && !question->topology)
        return affinity_get(0, error);
    hwloc_bitmap_t cpus =
        question->cpus ? bitmap_parse(question->cpus, error) : hwloc_bitmap_dup(allowed);
    if (cpus && hwloc_bitmap_isincluded(cpus, allowed))
        return cpus;
    if (cpus)
        refuse(error, "%s are not all among the machine's usable CPUs, %s", bitmap_brief(cpus).text,
               bitmap_brief(allowed).text);
    else if (!question->cpus)
        fail_memory(error);
    error_prefix(error, "--cpus");
    hwloc_bitmap_free(cpus);
    return NULL;
}

static int answer(const struct question *question, const struct topology *topology,
                  struct error *error)
{
    hwloc_bitmap_t cpus = choose_cpus(question, topology, error);
    if (!cpus)
        return -1;
    struct plan_scope scope = {topology, cpus, hwloc_topology_get_allowed_nodeset(topology->hwloc),
                               question->tasks};
    struct plan *plan = plan_create(&question->request, &scope, error);
    int status = plan ? 0 : -1;
    if (!plan && error->kind == ERROR_SHORTAGE)
        error_append(error, "; ask for fewer threads or tasks, or in a job add -c %zu to srun",
                     plan_cpus_needed(&question->request, topology));
    if (plan && question->json)
        status = print_as_json(plan, &scope, error);
    else if (plan)
        picture_print(plan, &scope);
    plan_destroy(plan);
    hwloc_bitmap_free(cpus);
    return status;
}

int command_plan(int count, char **words, struct error *error)
{
    struct question question = {.tasks = 1};
    const struct choice choices[] = {
        CHOICE("topology", "FILE|TEXT", "An hwloc XML file or synthetic string (this machine)",
               take_text, &question.topology),
        CHOICE("cpus", "LIST", "The step's CPUs, like 0-7,64-71 (all that are allowed)", take_text,
               &question.cpus),
        {"tasks", "N", "Tasks on the node (1)", take_count, &question.tasks, 1, BITMAP_LIMIT},
        PLACEMENT_CHOICES(&question.request),
        JSON_CHOICE(&question.json),
        {0},
    };
    const struct usage usage = {
        .summary = "Show where a placement puts each task, without a job. The policy is compact "
                   "unless given.",
        .example = "dlbench plan --topology 'pack:2 numa:2 core:4 pu:2' --tasks 2 --placement numa",
        .choices = choices,
    };
    if (request_set(&question.request, "placement", "compact", error) < 0 ||
        options_parse(&usage, count, words, error) < 0)
        return -1;
    struct topology *topology = topology_create(question.topology, *question.request.near, error);
    int status = topology ? answer(&question, topology, error) : -1;
    topology_destroy(topology);
    return status;
}
