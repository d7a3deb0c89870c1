// SPDX-License-Identifier: GPL-2.0-only
// The flame graph. Callers are above their callees, and only frames wide enough to see are drawn.

const FRAME_HEIGHT = 20;
const NARROWEST_FRAME = 0.001;

function flameTree(frames) {
	const byId = new Map(frames.map(row => [row.id, { row, children: [] }]));
	const top = { row: { function: "all", share: 100 }, children: [] };

	for (const item of byId.values())
		(byId.get(item.row.parent) || top).children.push(item);
	const root = d3.hierarchy(top).each(node => { node.value = node.data.row.share; })
		.sort((a, b) => b.value - a.value);

	return d3.partition().size([1, 1])(root);
}

function frameClass(row) {
	if (!known(row.object))
		return "thread";
	if (row.object.startsWith("[kernel"))
		return "kernel";
	if (/^(\/usr)?\/lib.*\.so|^\[vdso/.test(row.object))
		return "library";
	return row.inlined ? "inlined" : "";
}

function describeFrame(row) {
	return row.function + (row.inlined ? " (inlined)" : "") + (row.object ? " in " + row.object : "") +
		(known(row.state) ? ": " + describeShare(row) : "");
}

function drawFlames() {
	const events = groupBy(rows("frame"), row => row.name), status = readout();
	const matched = element("span", { class: "hint", id: "matched", "aria-live": "polite" });
	const search = element("input", { type: "search", oninput: () => draw() });
	const graph = element("div", { class: "flame", tabindex: 0, role: "application", "aria-label": "Flame graph" });
	let root, zoomed, current;

	function matches(node) {
		return search.value && node.depth && node.data.row.function.toLowerCase().includes(search.value.toLowerCase());
	}

	// A match inside another is not counted twice.
	function matchedShare(node) {
		return matches(node) ? node.value : d3.sum(node.children || [], matchedShare);
	}

	function isWide(node) {
		return node.x1 - node.x0 >= NARROWEST_FRAME * (zoomed.x1 - zoomed.x0);
	}

	function draw() {
		const x = d3.scaleLinear().domain([zoomed.x0, zoomed.x1]).range([0, 100]).clamp(true);
		const shown = zoomed.ancestors().slice(1).concat(zoomed.descendants().filter(isWide));

		graph.style.height = FRAME_HEIGHT * (d3.max(shown, node => node.depth) + 1) + "px";
		d3.select(graph).selectAll("div").data(shown).join("div")
			.attr("class", node => frameClass(node.data.row) + (matches(node) ? " match" : ""))
			.style("top", node => FRAME_HEIGHT * node.depth + "px")
			.style("left", node => x(node.x0) + "%")
			.style("width", node => x(node.x1) - x(node.x0) + "%")
			.text(node => visible(node.data.row.function))
			.on("click", zoom).on("mouseenter", select);
		matched.textContent = search.value ? `${percent(matchedShare(root))} of the samples match` : "";
		select(shown.includes(current) ? current : zoomed);
	}

	function select(node) {
		current = node;
		d3.select(graph).selectAll("div").classed("current", other => other === node);
		status.textContent = visible(describeFrame(node.data.row));
	}

	function zoom(node) {
		zoomed = current = node;
		draw();
	}

	function move(node) {
		const shown = d3.select(graph).selectAll("div").data();

		if (shown.includes(node)) {
			select(node);
			graph.querySelector(".current").scrollIntoView({ block: "nearest" });
		}
	}

	function sideways(step) {
		const level = d3.select(graph).selectAll("div").data().filter(node => node.depth === current.depth);

		move(level[level.indexOf(current) + step]);
	}

	if (!events.size)
		return;
	graph.onkeydown = onKeys({
		ArrowUp: () => move(current.parent),
		ArrowDown: () => move(current.children?.[0]),
		ArrowLeft: () => sideways(-1),
		ArrowRight: () => sideways(1),
		Enter: () => zoom(current),
		Escape: () => zoom(root),
		"/": () => search.focus(),
	});
	section("flame", "Flame graph",
		element("div", { class: "controls" },
			chooser("Event", [...events.keys()], name => zoom(root = flameTree(events.get(name)))),
			element("label", {}, "Search ", search), element("button", { onclick: () => zoom(root) }, "Reset zoom"), matched),
		graph, status,
		hint("Click a frame to zoom in, or move with the arrow keys and press Enter. Escape zooms out. " +
			"Frames under 0.02% are left out, also from a search."));
}
