TEST_EXTENSIONS = .test .bats
TEST_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
BATS_LOG_DRIVER = $(TEST_LOG_DRIVER)
BATS_LOG_COMPILER = $(top_srcdir)/tests/lib/run-bats
AM_TESTS_ENVIRONMENT = DLBENCH_BUILD='$(abs_top_builddir)'; export DLBENCH_BUILD;

# These take over ten minutes under the sanitizers, so CI's second pass leaves them out unless it is asked.
long_tests = tests/cli/accuracy.bats tests/cli/folders.bats tests/cli/infer.bats tests/cli/layout.bats \
	tests/cli/manual.bats $(long_impatient_tests)
patient_tests = tests/cli/advice.bats tests/cli/answers.bats tests/cli/audit.bats tests/cli/gate.bats \
	tests/cli/health.bats tests/cli/import.bats tests/cli/inputs.bats tests/cli/machines.bats \
	tests/cli/own_table.bats tests/cli/periods.bats tests/cli/plan.bats tests/cli/precisions.bats tests/cli/quantised.bats \
	tests/cli/report.bats tests/cli/search.bats tests/cli/sources.bats tests/cli/stale.bats \
	tests/cli/study.bats tests/cli/unlike.bats tests/compat/released.bats tests/compat/released_study.bats \
	tests/compat/released_study_elsewhere.bats tests/compat/released_0.2.0.bats
# These may have time-outs or race with a run, so CI's second pass waits for a quiet machine.
impatient_tests = tests/cli/run.bats tests/cli/journals.bats tests/cli/limits.bats tests/cli/mlperf.bats \
	tests/cli/probe.bats tests/cli/writing.bats tests/programs/benchmarks.bats
long_impatient_tests = tests/cli/verdicts.bats tests/cli/wrap.bats tests/onnx/onnx.bats
$(impatient_tests:.bats=.log) $(long_impatient_tests:.bats=.log): TESTS_ENVIRONMENT = $(WAIT_FOR_QUIET)
command_tests = $(patient_tests) $(long_tests) $(impatient_tests)
system_tests = tests/slurm/jobs.bats tests/slurm/plugin.bats tests/slurm/site.bats tests/slurm/advice.bats \
	tests/slurm/own.bats tests/slurm/study.bats tests/slurm/faults.bats tests/slurm/manual.bats \
	tests/slurm/ordinary.bats tests/slurm/recording.bats tests/slurm/rate_limit.bats tests/slurm/limits.bats \
	tests/slurm/health.bats tests/numa/guest.bats tests/onnx/headers.bats tests/report/report.bats \
	tests/install/install.bats tests/extend/extend.bats
# These only compute, so they can take the time in which the others wait.
background_tests = tests/cross/arm.bats tests/fuzz/sanitizers.bats
EXTRA_DIST += $(command_tests) $(system_tests) $(background_tests) \
	tests/lib tests/ordinary tests/numa/scenarios tests/cross/build tests/cross/main.c tests/slurm/far_node.c tests/extend/burst.c tests/expected-skips \
	tests/compat/0.1.0-study tests/compat/0.2.0-study \
	tests/cli/devices.xml tests/report/labels.js tests/fuzz/fuzz.c tests/threads/pool.c tests/reference/fixtures \
	tests/reference/folders.json \
	$(wildcard $(srcdir)/tests/compat/*.jsonl $(srcdir)/tests/compat/*.sacct) \
	$(wildcard $(srcdir)/tests/*/*.py $(srcdir)/tests/reference/networks/*.py)

TESTS = $(unit_tests) $(command_tests)
check_PROGRAMS = $(unit_tests) tests/reference/compare
tests_reference_compare_LDADD = librunner.la
check_PROGRAMS += tests/onnx/layouts
tests_onnx_layouts_LDADD = librunner.la
tests_onnx_layouts_LDFLAGS = $(exports)

# Also starts Slurm clusters and emulated machines.
check-all: all $(check_PROGRAMS)
	nice -n 19 $(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS='$(background_tests)' TEST_SUITE_LOG=tests/background.log & \
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS='$(TESTS) $(system_tests)'; \
	status=$$?; wait $$! && exit $$status
MOSTLYCLEANFILES = tests/background.log

# Needs no bats, Python or Slurm, and takes seconds.
check-unit: $(unit_tests)
	$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS='$(unit_tests)'
.PHONY: check-all check-unit

simulation_sources = tests/unit/simulated_gate.c tests/unit/simulated_gate.h \
	tests/unit/simulated_fleet.c tests/unit/simulated_fleet.h

if HAVE_CMOCKA
check_LTLIBRARIES = libcheck.la
libcheck_la_SOURCES = tests/unit/check.c tests/unit/check.h tests/unit/expect.c tests/unit/expect.h \
	tests/unit/records.c tests/unit/records.h
libcheck_la_LIBADD = librunner.la $(CMOCKA_LIBS)
LDADD = libcheck.la

# NAME.test is built from NAME.c.
unit_tests = tests/unit/closed_loop.test tests/unit/comment.test tests/unit/comment_cache.test \
	tests/unit/drawing.test tests/unit/error_rates.test tests/unit/formats.test tests/unit/graph.test \
	tests/unit/identity.test tests/unit/job.test tests/unit/kernels.test tests/unit/layout.test \
	tests/unit/measure.test tests/unit/media.test tests/unit/observe.test tests/unit/placement.test \
	tests/unit/probe.test tests/unit/sacct.test tests/unit/scorers.test tests/unit/server.test \
	tests/unit/settings.test tests/unit/slurm_texts.test tests/unit/statistics.test \
	tests/unit/step_record.test tests/unit/study.test tests/unit/wrap.test

tests_unit_error_rates_test_SOURCES = tests/unit/error_rates.c $(simulation_sources)
tests_unit_kernels_test_SOURCES = tests/unit/kernels.c tests/unit/sweeps.c tests/unit/sweeps.h \
	tests/unit/attention_sweeps.c tests/unit/attention_sweeps.h \
	tests/unit/narrow_sweeps.c tests/unit/narrow_sweeps.h tests/unit/wide.c
tests_unit_kernels_test_CFLAGS = $(AM_CFLAGS) -Wno-psabi
tests_unit_observe_test_LDFLAGS = \
	-Wl,--wrap=file_open,--wrap=file_read,--wrap=file_read_line,--wrap=file_is_folder
tests_unit_probe_test_LDFLAGS = -Wl,--wrap=workers_run,--wrap=clock_steady,--wrap=mbind \
	-Wl,--wrap=move_pages,--wrap=mempolicy_allowed_nodes
tests_unit_graph_test_LDFLAGS = -Wl,--wrap=malloc,--wrap=calloc

# These run the harness round a stand-in engine, on simulated time.
rig_sources = tests/unit/rig.c tests/unit/rig.h tests/unit/stand_in.c tests/unit/stand_in.h \
	tests/unit/test_clock.c
rig_flags = -Wl,--wrap=clock_steady,--wrap=clock_wall,--wrap=clock_sleep,--wrap=clock_wait_until \
	-Wl,--wrap=instance_threads_create,--wrap=instance_threads_start
tests_unit_closed_loop_test_SOURCES = tests/unit/closed_loop.c $(rig_sources)
tests_unit_closed_loop_test_LDFLAGS = $(rig_flags)
tests_unit_server_test_SOURCES = tests/unit/server.c $(rig_sources)
tests_unit_server_test_LDFLAGS = $(rig_flags)
endif
