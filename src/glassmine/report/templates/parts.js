// On a phone a drawn tree is only an overview, so its outline starts open.
if (matchMedia("(max-width: 40rem)").matches) {
  for (const outline of document.querySelectorAll(".outline")) outline.parentElement.open = true;
}

// The query is selected first, so that it can be copied by hand where a page may not use the clipboard.
for (const button of document.querySelectorAll(".query button")) {
  button.addEventListener("click", () => {
    const query = button.nextElementSibling;
    getSelection().selectAllChildren(query);
    navigator.clipboard?.writeText(query.textContent).then(() => (button.textContent = "Copied"), () => {});
  });
}

// A click on a heading sorts its table, by a cell's data-key where it has one.
for (const table of document.querySelectorAll("table.sortable")) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const sign = heading.ariaSort === "descending" ? 1 : -1;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const order = (a, b) =>
        "key" in a.dataset ? a.dataset.key - b.dataset.key : a.textContent.localeCompare(b.textContent);
      const rows = [...table.tBodies[0].rows];
      table.tBodies[0].append(...rows.sort((a, b) => sign * order(a.cells[column], b.cells[column])));
    });
  });
}
