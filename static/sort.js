// Sorts the tables of a report that is saved as a file. On the site, the server sorts them.
for (const heading of document.querySelectorAll(".sortable th[scope=col]")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  button.addEventListener("click", () => {
    const numeric = ["integer", "number"].includes(heading.dataset.kind);
    const before = heading.ariaSort ?? (numeric ? "ascending" : "descending");
    for (const other of heading.parentNode.children) other.ariaSort = null;
    heading.ariaSort = before === "descending" ? "ascending" : "descending";
    const sign = before === "descending" ? 1 : -1;
    const text = (row) => row.cells[heading.cellIndex].textContent;
    const value = (cell) => (Number.isNaN(parseFloat(cell)) ? sign * Infinity : parseFloat(cell));
    const compare = (a, b) => (numeric ? value(a) - value(b) : a.localeCompare(b, "en", { numeric: true }));
    const body = heading.closest("table").tBodies[0];
    body.append(...[...body.rows].sort((a, b) => sign * compare(text(a), text(b))));
  });
}
