bin_PROGRAMS = runner/dlbench
runner_dlbench_SOURCES = runner/cli/main.c runner/cli/startup.c
runner_dlbench_LDADD = librunner.la

noinst_PROGRAMS = runner/runner
runner_runner_SOURCES = runner/cli/runner.c runner/cli/startup.c
runner_runner_LDADD = librunner.la

install-exec-local: runner/runner$(EXEEXT)
	$(MKDIR_P) $(DESTDIR)$(bindir)
	$(INSTALL_PROGRAM) runner/runner$(EXEEXT) $(DESTDIR)$(bindir)/dlbench-runner$(EXEEXT)
uninstall-local:
	rm -f $(DESTDIR)$(bindir)/dlbench-runner$(EXEEXT)

noinst_LTLIBRARIES += librunner.la
librunner_la_LIBADD = libkernels.la libplacement.la $(GSL_LIBS) $(JANSSON_LIBS) $(JPEG_LIBS) \
	$(PNG_LIBS) $(XXHASH_LIBS) $(UTF8PROC_LIBS) $(CSV_LIBS)
librunner_la_SOURCES = \
	runner/cli/commands.c runner/cli/commands.h \
	runner/cli/commands/announce.c \
	runner/cli/commands/audit.c \
	runner/cli/commands/corun.c \
	runner/cli/commands/doctor.c \
	runner/cli/commands/export.c \
	runner/cli/commands/import.c \
	runner/cli/commands/infer.c \
	runner/cli/commands/list.c \
	runner/cli/commands/plan.c \
	runner/cli/commands/probe.c \
	runner/cli/commands/report.c \
	runner/cli/commands/run.c \
	runner/cli/commands/show.c \
	runner/cli/commands/study.c \
	runner/cli/commands/sync.c \
	runner/cli/commands/wrap.c \
	runner/cli/measuring.c runner/cli/measuring.h \
	runner/cli/options.c runner/cli/options.h \
	runner/cli/picture.c runner/cli/picture.h \
	runner/cli/print.c runner/cli/print.h \
	runner/engines/engine.h \
	runner/engines/inference.c runner/engines/inference.h \
	runner/engines/native.c runner/engines/native.h \
	runner/engines/onnx/feed.c runner/engines/onnx/feed.h \
	runner/engines/onnx/library.c runner/engines/onnx/library.h \
	runner/engines/onnx/onnx.c runner/engines/onnx/onnx.h \
	runner/engines/onnx/port.c runner/engines/onnx/port.h \
	runner/formats/byte_pairs.c runner/formats/byte_pairs.h \
	runner/formats/csv.c runner/formats/csv.h \
	runner/formats/folder.c runner/formats/folder.h \
	runner/formats/image.c runner/formats/image.h \
	runner/formats/json.c runner/formats/json.h \
	runner/formats/logs/detectron.c \
	runner/formats/logs/finding.c runner/formats/logs/finding.h \
	runner/formats/logs/loadgen.c \
	runner/formats/npy.c runner/formats/npy.h \
	runner/formats/onnx.c runner/formats/onnx.h \
	runner/formats/output.c runner/formats/output.h \
	runner/formats/resize.c runner/formats/resize.h \
	runner/formats/safetensors.c runner/formats/safetensors.h \
	runner/formats/skim.c runner/formats/skim.h \
	runner/formats/squad.c runner/formats/squad.h \
	runner/formats/wav.c runner/formats/wav.h \
	runner/formats/wordpiece.c runner/formats/wordpiece.h \
	runner/graph/compile.c \
	runner/graph/detection.h \
	runner/graph/graph.c runner/graph/graph.h \
	runner/graph/layers.h \
	runner/graph/lifetimes.c runner/graph/lifetimes.h \
	runner/graph/loader.c runner/graph/loader.h \
	runner/graph/operation.h \
	runner/graph/operations/attention.c \
	runner/graph/operations/elementwise.c \
	runner/graph/operations/embedding.c \
	runner/graph/operations/filter.c runner/graph/operations/filter.h \
	runner/graph/operations/filter_weights.c \
	runner/graph/operations/group_norm.c \
	runner/graph/operations/keypoints.c \
	runner/graph/operations/layout.c \
	runner/graph/operations/mel.c \
	runner/graph/operations/norm.c \
	runner/graph/operations/pooling.c \
	runner/graph/operations/regions.c \
	runner/graph/operations/segmentation.c \
	runner/graph/operations/selection.c \
	runner/graph/operations/shared.h \
	runner/graph/operations/sparse.c \
	runner/graph/operations/tokens.c \
	runner/graph/operations/upsampling.c \
	runner/graph/operations/volumes.c \
	runner/graph/pages.c runner/graph/pages.h \
	runner/graph/pool.c runner/graph/pool.h \
	runner/graph/profile.c runner/graph/profile.h \
	runner/graph/sequences.h \
	runner/graph/session.c runner/graph/session.h \
	runner/graph/shape.c \
	runner/graph/sparse.h \
	runner/graph/volumes.h \
	runner/measure/bench.c runner/measure/bench.h \
	runner/measure/corun.c runner/measure/corun.h \
	runner/measure/counters.c runner/measure/counters.h \
	runner/measure/crew.c runner/measure/crew.h \
	runner/measure/distance.c runner/measure/distance.h \
	runner/measure/latencies.c runner/measure/latencies.h \
	runner/measure/layout.c runner/measure/layout.h \
	runner/measure/memory.c runner/measure/memory.h \
	runner/measure/observed.c runner/measure/observed.h \
	runner/measure/placing.c runner/measure/placing.h \
	runner/measure/platform.c runner/measure/platform.h \
	runner/measure/probe/cores.c \
	runner/measure/probe/limits.c \
	runner/measure/probe/numa.c \
	runner/measure/probe/probe.c runner/measure/probe/probe.h \
	runner/measure/probe/team.c runner/measure/probe/team.h \
	runner/measure/probe/uneven.c \
	runner/measure/progress.c runner/measure/progress.h \
	runner/measure/server.c runner/measure/server.h \
	runner/measure/summary.c runner/measure/summary.h \
	runner/measure/total.c runner/measure/total.h \
	runner/measure/trial.c runner/measure/trial.h \
	runner/measure/watch.c runner/measure/watch.h \
	runner/measure/wrap/child.c runner/measure/wrap/child.h \
	runner/measure/wrap/metric.c runner/measure/wrap/metric.h \
	runner/measure/wrap/processes.c runner/measure/wrap/processes.h \
	runner/measure/wrap/relay.c runner/measure/wrap/relay.h \
	runner/measure/wrap/tree.c runner/measure/wrap/tree.h \
	runner/measure/wrap/wrap.c runner/measure/wrap/wrap.h \
	runner/record/accounting.c runner/record/accounting.h \
	runner/record/command.c runner/record/command.h \
	runner/record/comment.h \
	runner/record/comment_format.c \
	runner/record/comment_parse.c \
	runner/record/digest.c runner/record/digest.h \
	runner/record/fields.c runner/record/fields.h \
	runner/record/foreign.c runner/record/foreign.h \
	runner/record/history.c runner/record/history.h \
	runner/record/import.c \
	runner/record/job.c runner/record/job.h \
	runner/record/journal.c runner/record/journal.h \
	runner/record/meeting.c runner/record/meeting.h \
	runner/record/publish.c runner/record/publish.h \
	runner/record/record.c runner/record/record.h \
	runner/record/search.c runner/record/search.h \
	runner/record/sync.c \
	runner/site/audit.c runner/site/audit.h \
	runner/site/checkup.c runner/site/checkup.h \
	runner/site/checkup_submit.c \
	runner/site/plugstack.c runner/site/plugstack.h \
	runner/site/slow_nodes.c runner/site/slow_nodes.h \
	runner/study/analysis/baseline.c \
	runner/study/analysis/cells.c \
	runner/study/analysis/engines.c \
	runner/study/analysis/limits.c \
	runner/study/analysis/mix.c \
	runner/study/analysis/prose.c \
	runner/study/analysis/ranking.c \
	runner/study/analysis/report.c runner/study/analysis/report.h \
	runner/study/analysis/scaling.c \
	runner/study/analysis/similarity.c \
	runner/study/analysis/tally.c runner/study/analysis/tally.h \
	runner/study/campaign/campaign.c runner/study/campaign/campaign.h \
	runner/study/campaign/design.c runner/study/campaign/design.h \
	runner/study/campaign/drive.c \
	runner/study/campaign/folders.h \
	runner/study/campaign/keys.c runner/study/campaign/keys.h \
	runner/study/campaign/plan.c \
	runner/study/campaign/queue.c runner/study/campaign/queue.h \
	runner/study/campaign/script.c runner/study/campaign/script.h \
	runner/study/campaign/shell.c runner/study/campaign/shell.h \
	runner/study/campaign/tuning.c \
	runner/study/evidence/evidence.c runner/study/evidence/evidence.h \
	runner/study/evidence/records.c \
	runner/study/evidence/sources.c \
	runner/study/evidence/table.c \
	runner/study/layout/charts.c \
	runner/study/layout/drawings.h \
	runner/study/layout/formats.h \
	runner/study/layout/grid.c \
	runner/study/layout/html.c \
	runner/study/layout/maps.c \
	runner/study/layout/outline.c runner/study/layout/outline.h \
	runner/study/layout/placements.c \
	runner/study/layout/plain.c \
	runner/study/statistics/estimate.c runner/study/statistics/estimate.h \
	runner/study/statistics/ranks.c runner/study/statistics/ranks.h \
	runner/workloads/binding.c runner/workloads/binding.h \
	runner/workloads/blocks/decoder.c runner/workloads/blocks/decoder.h \
	runner/workloads/blocks/pyramid.c runner/workloads/blocks/pyramid.h \
	runner/workloads/blocks/rcnn.c runner/workloads/blocks/rcnn.h \
	runner/workloads/blocks/resnet.c runner/workloads/blocks/resnet.h \
	runner/workloads/export.c runner/workloads/export.h \
	runner/workloads/inputs.c \
	runner/workloads/model.c runner/workloads/model.h \
	runner/workloads/networks/bert.c \
	runner/workloads/networks/d2_faster_rcnn.c \
	runner/workloads/networks/d2_keypoint_rcnn.c \
	runner/workloads/networks/d2_mask_rcnn.c \
	runner/workloads/networks/d2_panoptic_fpn.c \
	runner/workloads/networks/d2_retinanet.c \
	runner/workloads/networks/dlrm.c \
	runner/workloads/networks/llama.c \
	runner/workloads/networks/resnet50.c \
	runner/workloads/networks/retinanet.c \
	runner/workloads/networks/rgat.c \
	runner/workloads/networks/unet3d.c \
	runner/workloads/networks/whisper.c \
	runner/workloads/registry.c \
	runner/workloads/samples.c runner/workloads/samples.h \
	runner/workloads/seeded.c runner/workloads/seeded.h \
	runner/workloads/tasks/classification.c runner/workloads/tasks/classification.h \
	runner/workloads/tasks/generation.c runner/workloads/tasks/generation.h \
	runner/workloads/tasks/imagenet.c \
	runner/workloads/tasks/objects.c runner/workloads/tasks/objects.h \
	runner/workloads/tasks/pictures.c runner/workloads/tasks/pictures.h \
	runner/workloads/tasks/questions.c runner/workloads/tasks/questions.h \
	runner/workloads/workload.h
