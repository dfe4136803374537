// A list of failures: filters, select-all, the limit and keys.
"use strict";

function enableList(form) {
  const rows = [...form.querySelectorAll(".row")];
  const filters = [...form.querySelectorAll("[data-filter]")];
  const all = form.querySelector("[data-all]");
  const submit = form.querySelector("button");
  const count = form.querySelector("[data-count]");
  const limit = Number(count.dataset.count);
  const boxOf = (row) => row.querySelector("input");
  const shown = () => rows.filter((row) => !row.hidden).map(boxOf);

  function fits(row, filter) {
    const { value } = filter;
    if (filter.dataset.filter !== "text") return !value || row.dataset[filter.dataset.filter] === value;
    return row.textContent.toLowerCase().includes(value.trim().toLowerCase());
  }

  function update() {
    for (const row of rows) row.hidden = !filters.every((filter) => fits(row, filter));
    const ticked = rows.map(boxOf).filter((box) => box.checked).length;
    const inView = shown().filter((box) => box.checked).length;
    all.checked = inView > 0 && (inView === shown().length || ticked >= limit);
    all.indeterminate = inView > 0 && inView < shown().length;
    submit.disabled = ticked === 0 || ticked > limit;
    count.className = ticked > limit ? "badge bad" : "muted";
    count.textContent =
      ticked > limit
        ? `${ticked} ticked. Untick ${ticked - limit}: up to ${limit} at a time.`
        : `${ticked} ticked${ticked > inView ? ` (${ticked - inView} hidden)` : ""}, of up to ${limit} at a time`;
  }

  function tickAll() {
    const wanted = all.checked ? shown().slice(0, limit) : [];
    for (const box of rows.map(boxOf)) box.checked = wanted.includes(box);
  }

  function onKey(event) {
    const search = filters.find((filter) => filter.type === "search");
    const at = shown().indexOf(event.target);
    if (event.ctrlKey || event.metaKey || event.altKey || !form.checkVisibility()) return;
    if (event.target === search && ["Enter", "ArrowDown"].includes(event.key)) shown()[0]?.focus();
    else if (event.target.matches("textarea, select, input:not([type=checkbox])")) return;
    else if (event.key === "j" || (at >= 0 && event.key === "ArrowDown")) shown()[at + 1]?.focus();
    else if (event.key === "k" || (at >= 0 && event.key === "ArrowUp")) shown()[at - 1]?.focus();
    else if (event.key === "x" && at >= 0) event.target.click();
    else if (event.key === "a") all.click();
    else if (event.key === "/") search.focus();
    else return;
    event.preventDefault();
  }

  form.querySelector(".tools").hidden = false;
  all.addEventListener("click", tickAll);
  form.addEventListener("input", update);
  addEventListener("keydown", onKey);
  addEventListener("pageshow", update);
  update();
}

document.querySelectorAll("[data-list]").forEach(enableList);
