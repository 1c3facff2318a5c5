ACLOCAL_AMFLAGS = -I build-aux

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) \
	-DDLBENCH_BINDIR='"$(bindir)"' -DDLBENCH_SYSCONFDIR='"$(sysconfdir)"' \
	-DDLBENCH_PLUGINDIR='"$(plugindir)"' -DDLBENCH_SLURM_BINDIR='"$(slurmbindir)"' \
	$(HWLOC_CFLAGS) $(NUMA_CFLAGS) $(INIH_CFLAGS) $(OPENBLAS_CFLAGS) $(JANSSON_CFLAGS) \
	$(GSL_CFLAGS) $(JPEG_CFLAGS) $(PNG_CFLAGS) $(XXHASH_CFLAGS) $(UTF8PROC_CFLAGS) \
	$(SLURM_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNINGS)

plugindir = $(libdir)/slurm
noinst_LTLIBRARIES =
CLEANFILES =
EXTRA_DIST = LICENSE README.md .clang-format .clang-tidy .ruff.toml

include spank/Makefile.inc
include kernels/Makefile.inc
include runner/Makefile.inc
include etc/Makefile.inc
include tests/Makefile.inc
include man/Makefile.inc
include contrib/Makefile.inc
