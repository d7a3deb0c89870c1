// SPDX-License-Identifier: GPL-2.0-only
// One value on every CPU, or other scope. A canvas keeps this quick for a thousand of them.

const MAP_WIDTH = 1100;
const MAP_HEIGHT = 1024;
const LABEL_WIDTH = 90;

// With intervals, scopes run down and time across. Without, the scopes wrap like text.
function heatGrid(list) {
	const timed = list.filter(row => known(row.time));
	const scopes = groupBy(timed.length ? timed : list, placeOf), labels = [...scopes.keys()];

	if (timed.length) {
		const times = new Map([...groupBy(timed, row => row.time).keys()].sort(d3.ascending).map((time, i) => [time, i]));
		const lines = [...scopes.values()].map(series => {
			const line = [];

			series.forEach(row => { line[times.get(row.time)] = row; });
			return line;
		});

		return { lines, labels, columns: times.size, width: (MAP_WIDTH - LABEL_WIDTH) / times.size,
			height: Math.max(1, Math.min(22, Math.floor(MAP_HEIGHT / lines.length))) };
	}
	const columns = Math.min(list.length, list.length > 256 ? 64 : 16);
	const lines = d3.range(0, list.length, columns).map(first => list.slice(first, first + columns));
	const width = Math.min(56, Math.floor((MAP_WIDTH - LABEL_WIDTH) / columns));

	return { lines, labels: lines.map(line => placeOf(line[0])), columns, width, height: Math.min(width, 28) };
}

function paintHeat(canvas, grid, colour) {
	const context = canvas.getContext("2d"), gap = Math.min(grid.width, grid.height) > 6 ? 1 : 0;
	const style = getComputedStyle(document.documentElement);

	canvas.width = Math.ceil(LABEL_WIDTH + grid.width * grid.columns);
	canvas.height = Math.max(grid.height * grid.lines.length, 12);
	context.font = "11px system-ui, sans-serif";
	grid.lines.forEach((line, i) => {
		line.forEach((row, j) => {
			const x = LABEL_WIDTH + j * grid.width, y = i * grid.height;

			context.fillStyle = known(row.value) ? colour(row.value) : "#999";
			context.fillRect(x, y, Math.ceil(grid.width) - gap, grid.height - gap);
			if (known(row.value) && row.state !== "exact") {
				context.fillStyle = row.state === "suspect" ? "#f22" : "#fff";
				context.fillRect(x, y, Math.min(4, grid.width / 3), Math.min(4, grid.height));
			}
		});
		context.fillStyle = style.getPropertyValue("--ink");
		if (i % Math.ceil(14 / grid.height) === 0)
			context.fillText(visible(grid.labels[i]), 0, i * grid.height + Math.max(10, grid.height / 2 + 4), LABEL_WIDTH - 4);
	});
}

function drawHeatMap() {
	const all = rows("metric", "count").filter(row => known(row.scope) && row.scope !== "all");
	const series = new Map([...groupBy(all, row => row.name)].filter(([, list]) => list.some(row => row.scope !== list[0].scope)));
	const canvas = element("canvas", { tabindex: 0, role: "application", "aria-label": "Heat map" });
	const cursor = element("div", { style: "position: absolute; outline: 2px solid var(--bad); pointer-events: none" });
	const legend = element("span", { class: "hint" }), status = readout();
	let grid, colour, line = 0, column = 0;

	function select(i, j) {
		const shrink = canvas.clientWidth / canvas.width || 1;

		line = Math.max(0, Math.min(grid.lines.length - 1, i));
		column = Math.max(0, Math.min(grid.lines[line].length - 1, j));
		const row = grid.lines[line][column];

		Object.assign(cursor.style, { left: shrink * (LABEL_WIDTH + column * grid.width) + "px",
			top: shrink * line * grid.height + "px", width: shrink * grid.width + "px", height: shrink * grid.height + "px" });
		status.textContent = visible(!row ? `${grid.labels[line]} has no row here` :
			`${placeOf(row)}${known(row.time) ? ` at ${number(row.time)} s` : ""}: ${describeValue(row)}`);
	}

	function show(name) {
		grid = heatGrid(series.get(name));
		const [low = 0, high = 0] = d3.extent(grid.lines.flat(), row => row.value ?? undefined);

		colour = d3.scaleSequential(d3.interpolateViridis).domain([Math.min(low, 0), high || 1]);
		legend.replaceChildren(number(colour.domain()[0]) + " ", element("span", { class: "ramp",
			style: `background: linear-gradient(to right, ${d3.quantize(d3.interpolateViridis, 8)})` }), " " + number(colour.domain()[1]));
		paintHeat(canvas, grid, colour);
		select(line, column);
	}

	if (!series.size)
		return;
	canvas.onmousemove = event => {
		const grow = canvas.width / canvas.clientWidth;

		select(Math.floor(grow * event.offsetY / grid.height), Math.floor((grow * event.offsetX - LABEL_WIDTH) / grid.width));
	};
	canvas.onkeydown = onKeys({
		ArrowUp: () => select(line - 1, column),
		ArrowDown: () => select(line + 1, column),
		ArrowLeft: () => select(line, column - 1),
		ArrowRight: () => select(line, column + 1),
		PageUp: () => select(line - 32, column),
		PageDown: () => select(line + 32, column),
		Home: () => select(0, 0),
		End: () => select(Infinity, Infinity),
	});
	addEventListener("theme", () => paintHeat(canvas, grid, colour));
	section("heat", "Heat map",
		element("div", { class: "controls" }, chooser("Value", [...series.keys()], show) || [...series.keys()][0], legend),
		status, element("div", { style: "position: relative" }, canvas, cursor),
		hint("Grey has no value. A white corner is scaled, and a red one is suspect. The arrow keys move between cells."));
}
