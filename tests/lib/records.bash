# Made-up records, for tests of the report.
# shellcheck disable=SC2016
load ../lib/common

# records JQ: one record for each object that the expression gives, from its p (platform), w
# (workload) and rates, and optionally its job, node, threads, policy, and more to merge in.
records() {
    jq -nc --arg salt "$RANDOM$RANDOM" "[$1]"' | to_entries[] | .key as $i | .value | {
        schema: 1, id: "\($salt)-\($i)", scope: "step", time: "2026-01-01T00:00:00Z", valid: true,
        workload: {name: .w, size: "full", precision: "fp32", batch: 1, weights: {source: "seeded"},
            engine: {name: "native", version: "1", kernels: "avx2"}},
        result: {throughput: ((.rates | length) / (.rates | map(1 / .) | add)), unit: "samples/s"},
        allocation: {partition: .p, job_id: (.job // $i + 1), nodes: (.node // "n1"), node_count: 1, tasks: 1},
        platform: {cpu_model: "Test CPU", numa_nodes: [{node: 0, cpus: "0-7"}, {node: 1, cpus: "8-15"}]},
        placement: {requested: {policy: (.policy // "compact"), smt: "off"},
            planned: {threads: (.threads // 1), memory_policy: (if .policy == "none" then "none" else "local" end)},
            observed: {cpus: "0-\((.threads // 1) - 1)", cores: (.threads // 1), numa_nodes: "0"}},
        measurement: {scenario: "offline", instances: 1, repeats: [{throughput: .rates[]}]}} * (.more // {})'
}

# Five platforms and all the workloads, at three thread counts and with three jobs each.
whole_study() {
    records "($(dlbench list --size small --json | jq -sc 'map(.name)') | to_entries[]) as \$w |"'
        range(5) as $p | (1, 4, 16) as $t | range(3) as $j |
        {p: ["genoa", "milan", "sapphire-rapids", "grace", "a64fx"][$p], w: $w.value, threads: $t,
         rates: [pow($t; 0.95 - $p / 20) * (10 + ($w.key * $w.key + 3) * ($p + 2) % 7 + $p) * (1 + $j * ($p + 1) / 200)]}'
}

report() {
    dlbench report --json "$@"
}

near() {
    echo "((($1) - ($2) | fabs) < 1e-6)"
}
