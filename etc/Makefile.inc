# Examples only: installing never overwrites a site's own files.
dist_pkgdata_DATA = etc/dlbench.conf
pkgdata_DATA = etc/plugstack.conf
EXTRA_DIST += etc/plugstack.conf.in
CLEANFILES += etc/plugstack.conf

etc/plugstack.conf: $(srcdir)/etc/plugstack.conf.in Makefile
	$(AM_V_GEN)$(MKDIR_P) etc && sed -e 's|@plugindir[@]|$(plugindir)|' \
		-e 's|@sysconfdir[@]|$(sysconfdir)|' -e 's|@bindir[@]|$(bindir)|' \
		$(srcdir)/etc/plugstack.conf.in >$@

studiesdir = $(pkgdatadir)/studies
dist_studies_DATA = etc/studies/placements.ini etc/studies/published.ini etc/studies/sandbox.ini
