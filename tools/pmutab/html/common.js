// SPDX-License-Identifier: GPL-2.0-only
// The rows, and what every part of the page needs. Names only ever become text nodes.
"use strict";

const rowsByKind = new Map();

function unpackRows() {
	const data = JSON.parse(document.getElementById("data").textContent);
	const shapes = data.shapes.map(shape => shape.trim().split(" ").map(
		field => ({ name: field.replace("$", ""), isText: field[0] === "$" })));

	for (const packed of data.rows) {
		const row = {};

		shapes[packed[0]].forEach((field, i) => {
			row[field.name] = field.isText ? data.texts[packed[i + 1]] : packed[i + 1];
		});
		if (!rowsByKind.has(row.kind))
			rowsByKind.set(row.kind, []);
		rowsByKind.get(row.kind).push(row);
	}
}

function rows(...kinds) {
	return kinds.flatMap(kind => rowsByKind.get(kind) || []);
}

function groupBy(list, keyOf) {
	const groups = new Map();

	for (const item of list) {
		const key = keyOf(item);

		if (!groups.has(key))
			groups.set(key, []);
		groups.get(key).push(item);
	}
	return groups;
}

function known(value) {
	return value !== null && value !== undefined && value !== "";
}

// As in a terminal, controls and direction overrides are spelt out, so that they deceive nobody.
function visible(text) {
	return String(text).replace(/[\0-\x08\n-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
		c => `\\u{${c.charCodeAt(0).toString(16)}}`);
}

function element(tag, properties, ...children) {
	const node = document.createElement(tag);

	for (const [name, value] of Object.entries(properties || {})) {
		if (name.startsWith("on"))
			node[name] = value;
		else if (known(value))
			node.setAttribute(name, value);
	}
	for (const child of children.flat())
		if (known(child) && child !== false)
			node.append(child instanceof Node ? child : visible(child));
	return node;
}

function section(id, title, ...children) {
	const node = element("section", { id }, element("h2", {}, title), ...children);

	document.querySelector("nav button").before(element("a", { href: "#" + id }, title));
	document.querySelector("main").append(node);
	return node;
}

function hint(text) {
	return element("p", { class: "hint" }, text);
}

// A line that says what is under the pointer or the keyboard's cursor.
function readout() {
	return element("p", { class: "readout", "aria-live": "polite" });
}

// A menu, or nothing if there is no choice. It calls show() now and at each change.
function chooser(label, choices, show) {
	const menu = element("select", { onchange: () => show(choices[menu.selectedIndex]) },
		choices.map(choice => element("option", {}, choice)));

	show(choices[0]);
	return choices.length > 1 && element("label", {}, label + " ", menu);
}

// Calls the action of a key, if it has one.
function onKeys(actions) {
	return event => {
		if (Object.hasOwn(actions, event.key) && !event.ctrlKey && !event.altKey && !event.metaKey) {
			event.preventDefault();
			actions[event.key]();
		}
	};
}

function number(value) {
	if (!known(value))
		return "";
	if (Number.isInteger(value) || Math.abs(value) >= 1000)
		return d3.format(",.0f")(value);
	return d3.format(Math.abs(value) < 0.1 ? ".2~g" : ".2f")(value);
}

function percent(value) {
	return known(value) ? value.toFixed(1) + "%" : "";
}

function stateName(row) {
	return row.state.replace("_", " ");
}

function badge(row) {
	return known(row.state) && element("span", { class: "state " + row.state, title: row.reason }, stateName(row));
}

// "1.25 GHz (scaled: it ran for 50% of the time)". A missing value is never shown as zero.
function describeValue(row) {
	const value = known(row.value) ? `${number(row.value)} ${row.unit || ""}`.trim() : "no value";

	return row.state === "exact" ? value : `${value} (${stateName(row)}: ${row.reason})`;
}

function describeShare(row) {
	return `${percent(row.share)}, from ${percent(row.low)} to ${percent(row.high)} ` +
		`(${stateName(row)}${row.reason ? ": " + row.reason : ""})`;
}

function barStyle(fill) {
	return `--fill: ${Math.max(0, Math.min(100, fill || 0))}%`;
}

// What a row of stat's was counted for: a scope, perhaps within a cgroup, region, rank or run.
function placeOf(row) {
	return [row.scope, row.cgroup, row.region, known(row.thread) && "thread " + row.thread,
		known(row.rank) && "rank " + row.rank, known(row.run) && "run " + row.run].filter(Boolean).join(" ");
}
