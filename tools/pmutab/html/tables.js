// SPDX-License-Identifier: GPL-2.0-only
// The parts of the page that are made of text: tables, findings, the topdown tree and source.

const FIRST_ROWS = 25;
const MORE_ROWS = 500;

function tableCell(row, field, isNumber) {
	const value = row[field];

	if (field === "state")
		return element("td", {}, badge(row));
	if (field === "share")
		return element("td", { class: "number bar", style: barStyle(value) }, percent(value));
	if (known(row.share) && ["low", "high", "total"].includes(field))
		return element("td", { class: "number" }, percent(value));
	if (isNumber)
		return element("td", { class: "number" }, ["tid", "thread"].includes(field) ? value : number(value));
	if (field === "object" && known(value))
		return element("td", { title: value }, value.slice(value.lastIndexOf("/") + 1));
	return element("td", { class: field === "verdict" || field === "gate" ? value : null },
		Array.isArray(value) ? value.join(", ") : value);
}

// @headings maps fields to their titles. Empty columns are left out, and rows are drawn on demand.
function table(all, headings) {
	const fields = Object.keys(headings).filter(field => all.some(row => known(row[field])));
	const numeric = new Set(fields.filter(field => all.some(row => typeof row[field] === "number")));
	const body = element("tbody"), count = element("span", { class: "hint" });
	const more = element("button", { onclick: () => draw(body.rows.length + MORE_ROWS) }, "Show more");
	const filter = element("input", { type: "search", oninput: () => draw(FIRST_ROWS) });
	let sortedBy = null;

	function draw(limit) {
		const wanted = filter.value.toLowerCase();
		const found = wanted ? all.filter(row => fields.some(field =>
			!numeric.has(field) && String(row[field] ?? "").toLowerCase().includes(wanted))) : all;

		body.replaceChildren(...found.slice(0, limit).map(row => element("tr", {},
			fields.map(field => tableCell(row, field, numeric.has(field))))));
		more.hidden = found.length <= limit;
		count.textContent = `${number(body.rows.length)} of ${number(found.length)} rows`;
	}

	function sortBy(field) {
		all = sortedBy === field ? all.slice().reverse() : all.slice().sort(numeric.has(field) ?
			(a, b) => (b[field] ?? -Number.MAX_VALUE) - (a[field] ?? -Number.MAX_VALUE) :
			(a, b) => d3.ascending(String(a[field] ?? ""), String(b[field] ?? "")));
		sortedBy = field;
		draw(Math.max(body.rows.length, FIRST_ROWS));
	}

	draw(FIRST_ROWS);
	return element("div", {},
		element("div", { class: "scroll" }, element("table", {},
			element("thead", {}, element("tr", {}, fields.map(field =>
				element("th", { class: numeric.has(field) ? "number" : null, scope: "col" },
					element("button", { onclick: () => sortBy(field) }, headings[field]))))),
			body)),
		all.length > FIRST_ROWS && element("div", { class: "controls" },
			element("label", {}, "Filter ", filter), count, more));
}

function drawFindings() {
	const cards = rows("finding").map((row, i) => element("div", { class: "card" },
		element("h3", {}, `${i + 1}. ${row.title}: ${Math.round(row.value)}${row.unit} of the time `, badge(row)),
		known(row.function) && element("p", {}, "In ", element("code", {}, row.function),
			known(row.source) && " at ", known(row.source) && element("code", {}, row.source)),
		element("p", {}, row.evidence),
		element("p", {}, element("strong", {}, "Try: "), row.advice),
		known(row.reason) && hint(`This is ${stateName(row)}: ${row.reason}.`)));

	if (rows("time").length)
		section("findings", "Findings", cards.length ? cards : element("p", {}, rows("summary").find(row => row.title)?.title),
			element("h3", {}, "Where the time went"),
			table(rows("time").filter(row => row.share >= 0.5), { share: "Share", title: "Part", value: "Seconds", state: "State", reason: "Reason" }));
}

function topdownTree(nodes, values) {
	const tree = element("div", { class: "tree" }), parents = [tree];
	const present = nodes.filter(node => values.has(node.name));

	present.forEach((node, i) => {
		const row = values.get(node.name), isLeaf = !(present[i + 1]?.level > node.level);
		const line = element(isLeaf ? "div" : "summary",
			{ class: isLeaf ? "leaf bar" : "bar", style: barStyle(row.value) },
			element("strong", {}, percent(row.value) || "no value"), ` ${node.label} `,
			element("code", { class: "hint" }, node.name), " ", row.state !== "exact" && badge(row),
			known(row.reason) && element("span", { class: "hint" }, " " + row.reason));
		const item = isLeaf ? line : element("details", { open: "open" }, line);

		parents.length = Math.min(parents.length, node.level);
		parents[parents.length - 1].append(item);
		if (!isLeaf)
			parents.push(item);
	});
	return tree;
}

function drawTopdown() {
	const nodes = [...groupBy(rows("node"), node => node.name).values()].map(same => same[0]);
	const names = new Set(nodes.map(node => node.name));
	const all = rows("metric").filter(row => names.has(row.name));
	const whole = all.filter(row => !known(row.time));
	const places = groupBy(whole.length ? whole : all,
		row => (placeOf(row) || "all") + (known(row.time) ? ` at ${number(row.time)} s` : ""));
	const view = element("div");

	if (all.length)
		section("topdown", "Topdown", element("div", { class: "controls" },
			chooser("Scope", [...places.keys()], place => view.replaceChildren(
				topdownTree(nodes, new Map(places.get(place).map(row => [row.name, row])))))), view);
}

function sourceTable(lines) {
	return element("div", { class: "scroll" }, element("table", { class: "source" }, element("tbody", {},
		lines.map((row, i) => element("tr", { class: i && row.line !== lines[i - 1].line + 1 ? "gap" : null },
			element("td", { class: "number" }, percent(row.share)),
			element("td", { class: "number hint" }, known(row.share) && `${row.low.toFixed(1)}\u2013${row.high.toFixed(1)}`),
			element("td", { class: "number hint" }, row.line),
			element("td", { class: "code bar", style: barStyle(row.share) },
				row.text ?? "(the source is missing, or has changed)"))))));
}

function drawSource() {
	const events = groupBy(rows("source"), row => row.name), view = element("div");
	const show = name => view.replaceChildren(...[...groupBy(events.get(name),
		row => JSON.stringify([row.function, row.file])).values()].flatMap(lines => [
		element("h3", {}, element("code", {}, lines[0].function), " ", element("span", { class: "hint" }, lines[0].file),
			" ", badge(lines.find(row => known(row.state)) || {})),
		sourceTable(lines)]));

	if (events.size)
		section("source", "Source", hint("Each line has its share of all samples, and that share's 95% interval."),
			element("div", { class: "controls" }, chooser("Event", [...events.keys()], show)), view);
}

function drawProfile() {
	const share = { share: "Share", low: "Low", high: "High" }, rest = { name: "Event", state: "State" };
	const tables = [
		["functions", "Functions", rows("function"),
			{ ...share, total: "With callees", samples: "Samples", function: "Function", object: "Object", ...rest }],
		["lines", "Lines", rows("line").filter(row => !known(row.address)),
			{ ...share, source: "Line", function: "Function", inlined: "Inlined", ...rest }],
		["callers", "Callers", rows("caller"),
			{ ...share, function: "Function", caller: "Called by", source: "At", ...rest }],
		["ratios", "Ratios", rows("metric").filter(row => known(row.function)),
			{ function: "Function", name: "Ratio", value: "Value", unit: "Unit", state: "State", reason: "Reason" }],
		["loops", "Loops", rows("loop"),
			{ share: "Share", function: "Function", source: "Line", value: "Cycles an iteration", evidence: "Prediction", state: "State" }],
	];

	for (const [id, title, list, headings] of tables)
		if (list.length)
			section(id, title, table(list, headings));
}

function drawCounts() {
	const all = rows("count", "metric").filter(row => !known(row.function) && known(row.scope));

	if (all.length)
		section("counts", "Counts", table(all, {
			time: "Time", run: "Run", region: "Region", calls: "Calls", thread: "Thread", rank: "Rank",
			scope: "Scope", cgroup: "Cgroup", name: "Name", value: "Value", unit: "Unit", spread: "\u00b1 %",
			minimum: "Minimum", maximum: "Maximum", state: "State", reason: "Reason", note: "Note" }));
}

// A row for each thread and a cell for each byte, as c2c's text has them.
function lineLayout(accesses, size) {
	const threads = groupBy(accesses, row => `${row.tid ?? row.pid ?? ""} ${row.thread ?? ""}`);

	function bytesOf(list) {
		const bytes = new Array(size).fill(null);

		for (const row of list)
			for (let at = row.offset; at < Math.min(row.offset + (row.size || 1), size); at++)
				if (!bytes[at] || row.stores || row.locked)
					bytes[at] = row;
		return bytes.map(row => {
			const written = row && (row.stores || row.locked);

			return element("td", row && { class: written ? "written" : "read", title: row.member },
				row && (written ? "W" : "r"));
		});
	}

	return element("div", { class: "scroll" }, element("table", { class: "bytes" },
		element("tr", {}, element("th", {}, "Thread"), d3.range(0, size, 8).map(at => element("th", { colspan: 8 }, at))),
		[...threads].map(([name, list]) => element("tr", {}, element("th", { scope: "row" }, name), bytesOf(list)))));
}

function drawCacheLines() {
	const summary = rows("summary").find(row => known(row.line_size));
	const lines = rows("line").filter(row => known(row.address));
	const accesses = groupBy(rows("access"), row => row.line);
	const members = groupBy(rows("member"), row => row.line);
	const labels = new Map(lines.map(row => [`${row.line}: ${row.symbol ?? row.allocation ?? row.address}`, row]));
	const view = element("div");

	function show(label) {
		const line = labels.get(label), list = accesses.get(line.line) || [];

		view.replaceChildren(
			element("h3", {}, `Line ${line.line}: ${line.sharing} sharing at ${line.address}`),
			element("p", {}, "Evidence: ", line.evidence),
			element("p", {}, known(line.fix) && element("strong", {}, "Try: "), line.fix),
			lineLayout(list, summary.line_size),
			hint("W is a byte that the thread wrote, and r one that it only read."),
			table(members.get(line.line) || [], { offset: "Offset", size: "Size", type: "Type", member: "Member",
				writers: "Written by", readers: "Read by" }),
			table(list, { offset: "Offset", member: "Member", tid: "Thread", function: "Function", source: "Line",
				loads: "Loads", stores: "Stores", local_hitm: "Local HITM", remote_hitm: "Remote HITM" }));
	}

	if (summary && !lines.length)
		section("sharing", "Cache lines", element("p", {}, summary.sharing === "unknown" ?
			`The samples cannot tell, because ${summary.reason}.` : "The samples show no shared cache line."));
	else if (summary)
		section("sharing", "Cache lines", element("div", { class: "controls" }, chooser("Line", [...labels.keys()], show)),
			view, element("h3", {}, "All lines"),
			table(lines, { line: "Line", address: "Address", sharing: "Sharing", symbol: "Symbol", allocation: "Allocated at",
				share: "Share", threads: "Threads", samples: "Samples", local_hitm: "Local HITM", remote_hitm: "Remote HITM" }));
}
