# SPDX-License-Identifier: GPL-2.0-only
html-folders := util
html-packages := jansson

# D3, from Debian's node-d3.
D3 ?= /usr/share/nodejs/d3/dist/d3.min.js
html-scripts := $(addprefix pmutab/html/,common.js tables.js flame.js plots.js heatmap.js page.js)

# The two parts of a page that lie around its data.
$(O)/generated/html/head: pmutab/html/page.html pmutab/html/page.css
	$(call say,GEN)
	@mkdir -p $(@D)
	$(Q)sed -e '/SPDX/d' -e '/<style>/r pmutab/html/page.css' $< >$@

$(O)/generated/html/tail: $(D3) $(html-scripts)
	$(call say,GEN)
	@mkdir -p $(@D)
	$(Q){ echo '</script><script>// D3 is under the BSD-3-Clause licence.'; cat $(D3); echo; \
	      echo '</script><script>'; cat $(html-scripts); echo '</script></html>'; } >$@

$(O)/obj/pmutab/html/main.o: $(O)/generated/html/head $(O)/generated/html/tail
$(O)/obj/pmutab/html/main.o: includes += -Wa,-I$(O)/generated
