// SPDX-License-Identifier: GPL-2.0-only
// Puts the page together. Each part draws itself only if the run has its rows.

function setTheme(dark) {
	document.documentElement.dataset.theme = dark ? "dark" : "light";
	document.getElementById("theme").textContent = dark ? "Light" : "Dark";
	dispatchEvent(new Event("theme"));
}

// In explain's page, the summary with samples is only that of its check for sharing.
function drawSummaries() {
	return rows("summary").filter(row => known(row.samples) && !rows("time").length).map(row => element("p", {},
		`${row.name ?? "Memory accesses"}: ${number(row.samples)} samples `, badge(row),
		known(row.reason) && element("span", { class: "hint" }, " " + row.reason)));
}

function drawNotes() {
	const notes = new Set(rows("note").map(row => (row.name ? row.name + ": " : "") + row.reason));

	if (notes.size)
		section("notes", "Notes", element("ul", {}, [...notes].map(text => element("li", {}, text))));
}

function drawPage() {
	const dark = matchMedia("(prefers-color-scheme: dark)");

	unpackRows();
	document.title = visible(rows("title")[0]?.text ?? "pmutab");
	document.body.append(
		element("header", {}, element("h1", {}, document.title), drawSummaries(),
			element("nav", {}, element("button", { id: "theme",
				onclick: () => setTheme(document.documentElement.dataset.theme !== "dark") }))),
		element("main"));
	setTheme(dark.matches);
	dark.onchange = () => setTheme(dark.matches);
	for (const draw of [drawFindings, drawComparisons, drawTopdown, drawFlames, drawCacheLines, drawRoofline,
		drawHeatMap, drawIntervals, drawProfile, drawSource, drawCounts, drawNotes])
		draw();
}

drawPage();
