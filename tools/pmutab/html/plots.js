// SPDX-License-Identifier: GPL-2.0-only
// Plots with axes: values over time, the roofline, and compare's ratios.

const MARGIN = { left: 52, right: 16, top: 10, bottom: 34 };
const PLOTS_AT_FIRST = 12;
const MOST_MARKS = 500;

// Gives the scales their ranges, and draws their axes.
function plotFrame(label, width, height, x, y, xTitle) {
	const svg = d3.create("svg").attr("viewBox", [0, 0, width, height]).attr("role", "img").attr("aria-label", label);
	const short = value => d3.format(Math.abs(value) >= 1000 ? "~s" : "~g")(value);

	x.range([MARGIN.left, width - MARGIN.right]);
	svg.append("g").attr("transform", `translate(0,${height - MARGIN.bottom})`).call(d3.axisBottom(x).ticks(6, x.base ? "~g" : null));
	svg.append("text").attr("x", width / 2).attr("y", height - 3).attr("text-anchor", "middle").text(xTitle);
	if (y) {
		y.range([height - MARGIN.bottom, MARGIN.top]);
		svg.append("g").attr("transform", `translate(${MARGIN.left},0)`)
			.call(y.base ? d3.axisLeft(y).ticks(5, "~g") : d3.axisLeft(y).ticks(4).tickFormat(short));
	}
	return svg;
}

// With several scopes, a point is their median, and has the worst of their states.
function intervalPoint([time, list]) {
	const values = list.filter(row => known(row.value)).map(row => row.value);
	const doubtful = list.find(row => row.state === "suspect") || list.find(row => row.state !== "exact");

	return { ...(doubtful || list[0]), time, value: d3.median(values), low: d3.min(values), high: d3.max(values),
		scopes: list.length };
}

function intervalPlot(name, list) {
	const points = [...groupBy(list, row => row.time)].map(intervalPoint).sort((a, b) => a.time - b.time);
	const x = d3.scaleLinear().domain([0, points[points.length - 1].time]);
	const y = d3.scaleLinear().domain([Math.min(0, d3.min(points, p => p.low) ?? 0), d3.max(points, p => p.high) || 1]).nice();
	const svg = plotFrame(name + " over time", 380, 170, x, y, "seconds"), status = readout();
	const has = point => known(point.value), valued = points.filter(has);
	const marked = valued.length <= MOST_MARKS ? valued : valued.filter(point => point.state !== "exact").slice(0, MOST_MARKS);
	let at = 0;

	svg.append("path").attr("class", "band")
		.attr("d", d3.area().defined(has).x(p => x(p.time)).y0(p => y(p.low)).y1(p => y(p.high))(points));
	svg.append("path").attr("class", "line").attr("d", d3.line().defined(has).x(p => x(p.time)).y(p => y(p.value))(points));
	svg.selectAll("circle").data(marked).join("circle").attr("class", p => p.state).attr("r", 2.5)
		.attr("cx", p => x(p.time)).attr("cy", p => y(p.value));
	const cursor = svg.append("line").attr("class", "guide").attr("y1", MARGIN.top).attr("y2", y.range()[0]);

	function select(index) {
		const point = points[at = Math.max(0, Math.min(points.length - 1, index))];

		cursor.attr("x1", x(point.time)).attr("x2", x(point.time));
		status.textContent = visible(`At ${number(point.time)} s: ${describeValue(point)}` + (point.scopes > 1 && has(point) ?
			`, the median of ${point.scopes} from ${number(point.low)} to ${number(point.high)}` : ""));
	}

	svg.attr("tabindex", 0).on("mousemove", () => select(d3.bisector(p => p.time).left(points, x.invert(d3.mouse(svg.node())[0]))));
	svg.node().onkeydown = onKeys({ ArrowLeft: () => select(at - 1), ArrowRight: () => select(at + 1),
		Home: () => select(0), End: () => select(Infinity) });
	select(0);
	return element("div", {}, element("h3", {}, name), svg.node(), status);
}

function drawIntervals() {
	const series = [...groupBy(rows("metric", "count").filter(row => known(row.time)),
		row => row.name + (row.cgroup ? " in " + row.cgroup : ""))];
	const plots = element("div", { class: "plots" });
	const more = element("button", { onclick: addPlots }, "Show more");

	function addPlots() {
		plots.append(...series.splice(0, PLOTS_AT_FIRST).map(([name, list]) => intervalPlot(name, list)));
		more.hidden = !series.length;
	}

	if (!series.length)
		return;
	addPlots();
	section("intervals", "Over time", hint("A hollow point is scaled, a red one is suspect, and a gap has no value. " +
		"The arrow keys move along a plot."), plots, more);
}

// Each rate of operations that has a memory bandwidth beside it. Both are in millions a second.
function rooflinePoints() {
	const wanted = /^(dp_mflops|sp_mflops|any_precision_mflops|mem_bandwidth)$/;
	const all = rows("metric").filter(row => wanted.test(row.name) && row.value > 0);

	return [...groupBy(all, row => placeOf(row) + (known(row.time) ? ` at ${number(row.time)} s` : ""))].flatMap(([place, list]) => {
		const memory = list.find(row => row.name === "mem_bandwidth");

		return list.filter(row => memory && row !== memory).map(row => {
			const doubtful = [row, memory].find(r => r.state === "suspect") || [row, memory].find(r => r.state !== "exact") || row;

			return { place, name: row.name, gflops: row.value / 1000, bandwidth: memory.value / 1000,
				intensity: row.value / memory.value, state: doubtful.state, reason: doubtful.reason };
		});
	});
}

function rooflinePlot(points, peak, bandwidth) {
	const around = values => [d3.min(values) / 10, d3.max(values) * 10];
	const ridge = peak && bandwidth ? [peak / bandwidth] : [];
	const x = d3.scaleLog().domain(around(points.map(p => p.intensity).concat(ridge))).nice();
	const y = d3.scaleLog().domain(around(points.map(p => p.gflops).concat(peak || []))).nice();
	const svg = plotFrame("Roofline", 640, 320, x, y, "FLOP a byte of memory traffic (across), and GFLOP/s (up)");
	const [left, right] = x.domain(), [bottom, top] = y.domain();

	function slope(rate, ceiling, style) {
		const from = Math.max(left, bottom / rate), to = Math.min(right, ceiling / rate);

		if (from >= to)
			return;
		svg.append("path").attr("class", style).attr("d", d3.line()([from, to].map(at => [x(at), y(at * rate)])));
		svg.append("text").attr("x", x(from) + 8).attr("y", y(from * rate) - 4).text(number(rate) + " GB/s");
	}

	if (bandwidth)
		slope(bandwidth, peak || top, "line");
	else
		[1, 10, 100, 1000].forEach(rate => slope(rate, top, "guide"));
	if (peak)
		svg.append("path").attr("class", "line").attr("d", d3.line()([ridge[0] || left, right].map(at => [x(at), y(peak)])));
	svg.selectAll("circle").data(points).join("circle").attr("class", p => p.state).attr("r", 4)
		.attr("cx", p => x(p.intensity)).attr("cy", p => y(p.gflops)).append("title").text(p => visible(`${p.place} ${p.name}`));
	return svg.node();
}

function drawRoofline() {
	const points = rooflinePoints(), view = element("div");
	const [peak, bandwidth] = [0, 1].map(() => element("input", { type: "number", min: 0, step: "any", oninput: draw }));

	function draw() {
		view.replaceChildren(rooflinePlot(points, Math.max(+peak.value, 0), Math.max(+bandwidth.value, 0)));
	}

	if (!points.length)
		return;
	draw();
	section("roofline", "Roofline", hint("The run does not measure the machine's peaks. Enter them to draw its roof."),
		element("div", { class: "controls" }, element("label", {}, "Peak GFLOP/s ", peak), element("label", {}, "Peak GB/s ", bandwidth)),
		view, table(points, { place: "Scope", name: "Operations", gflops: "GFLOP/s", bandwidth: "GB/s",
			intensity: "FLOP a byte", state: "State", reason: "Reason" }));
}

function ratioPlot(list) {
	const step = 34, height = step * list.length + MARGIN.top + MARGIN.bottom;
	const ends = list.flatMap(row => [row.low, row.ratio, row.high]).filter(known).concat(0.99, 1.01);
	const x = d3.scaleLinear().domain(d3.extent(ends)).nice();
	const svg = plotFrame("Ratios with their 95% intervals", 640, height, x, null, "ratio to the first command");
	const lines = svg.selectAll(".ratio").data(list).join("g").attr("class", "ratio")
		.attr("transform", (row, i) => `translate(0,${MARGIN.top + step * i + 22})`);

	svg.append("path").attr("class", "guide").attr("d", `M${x(1)},0V${height - MARGIN.bottom}`);
	lines.append("text").attr("x", MARGIN.left).attr("y", -9).text(row => visible(`${row.name}: ${row.verdict}`));
	lines.append("path").attr("class", "line")
		.attr("d", row => `M${x(row.low ?? x.domain()[0])},0H${x(row.high ?? x.domain()[1])}`);
	lines.append("circle").attr("class", row => row.state).attr("r", 4).attr("cx", row => x(row.ratio));
	return svg.node();
}

function drawComparisons() {
	const all = rows("comparison"), commands = [...groupBy(all, row => row.index).values()];
	const doubtful = all.filter(row => row.verdict !== "unresolved" && !row.firm);

	doubtful.forEach(row => { row.verdict += "?"; });
	if (commands.length)
		section("comparison", "Comparison", commands.flatMap(list => [
			element("h3", {}, element("code", {}, list[0].command), " against ", element("code", {}, list[0].base)),
			ratioPlot(list.filter(row => known(row.ratio))),
			table(list, { name: "Name", base_median: "Base", median: "This", unit: "Unit", ratio: "Ratio", low: "Low",
				high: "High", verdict: "Verdict", gate: "Gate", limit: "Limit %", runs: "Runs", state: "State", reason: "Reason" })]),
			doubtful.length > 0 && hint("A verdict with ? could be chance, among so many comparisons. More runs would tell."),
			!all[0].interleaved && hint("Saved runs are not interleaved, so drift in the machine looks like a change."));
}
