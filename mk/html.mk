# The HTML report's page is embedded in the program, its scripts joined into one behind d3.
D3 ?= /usr/share/nodejs/d3/dist/d3.min.js
PAGE := src/output/html
PAGE_SCRIPTS := $(sort $(wildcard $(PAGE)/*.js))

$(O)/gen/page.js: $(D3) $(PAGE_SCRIPTS)
	$(call step,JS)
	$(Q)awk 1 $^ > $@

$(O)/$(PAGE)/html.o: $(PAGE)/page.html $(PAGE)/page.css $(O)/gen/page.js
$(O)/$(PAGE)/html.o: C_FLAGS += -Wa,-I$(PAGE),-I$(O)/gen

.PHONY: lint-page
lint-files: $(if $(filter $(PAGE)/%,$(FILES)),lint-page)

lint-page:
	$(Q)tsc --noEmit --allowJs --checkJs --strict --target es2022 \
		$(PAGE)/types.d.ts $(PAGE_SCRIPTS)
