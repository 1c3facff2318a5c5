#!/usr/bin/env bats
# The report against SciPy, and its page in a browser.
# shellcheck disable=SC2016
load ../lib/records

setup() {
    use_scratch
}

# Without a network, which the page must not need.
look() {
    unshare --net --map-root-user "$PYTHON" "$TOP/tests/report/browser.py" "$@"
}

@test "the statistics agree with SciPy on tables with ties and gaps" {
    need_python scipy
    "$PYTHON" "$TOP/tests/report/scipy_check.py" tables
}

@test "intervals cover the truth about 95% of the time" {
    need_python scipy
    "$PYTHON" "$TOP/tests/report/scipy_check.py" coverage
}

@test "the page of 5 platforms and 13 workloads fits a wide and a narrow window" {
    need_python json
    command -v chromium >/dev/null || skip 'needs chromium'
    unshare --net --map-root-user true || skip 'needs namespaces'
    whole_study >study.jsonl
    records '{p: "<img src=x onerror=alert(1)>", w: "bert", rates: [1], more: {valid: false, invalid_reasons: ["</td><b>"]}}' >>study.jsonl
    dlbench report study.jsonl --output page.html
    for width in 1280 360; do
        run -0 look page.html $width '({
            overflow: document.documentElement.scrollWidth - innerWidth,
            headings: [...document.querySelectorAll("h2")].map(h => h.textContent),
            maps: [...document.querySelectorAll(".map tbody")].map(b => [b.rows.length, b.rows[0].cells.length - 1]),
            curves: document.querySelectorAll("polyline").length,
            nodes: document.querySelectorAll(".node").length,
            clipped: [...document.querySelectorAll("svg text")].filter(t => { const a = t.getBoundingClientRect(), b = t.closest("svg").getBoundingClientRect();
                return a.left < b.left - 2 || a.right > b.right + 2 || a.top < b.top - 2 || a.bottom > b.bottom + 2 }).length,
            foreign: document.querySelectorAll("img,b,script,[src],[href]").length + performance.getEntriesByType("resource").length,
            shown: document.body.innerText.includes("<img src=x onerror=alert(1)>")})'
        holds "$output" '.overflow <= 0 and .clipped == 0 and .foreign == 0 and .shown and .maps == [[13, 5], [13, 13]] and .curves == 65
            and .nodes == 30 and .headings[0:4] == ["Answer", "Ranks", "Rank similarity", "Scaling"] and .headings[-1] == "Methods"'
    done
}
