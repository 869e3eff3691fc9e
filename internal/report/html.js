// The page is whole without this script, which only filters the table of calls.
for (const calls of document.querySelectorAll(".calls")) {
  const [filter, input, select, output] = [".filter", "input", "select", "output"].map((s) => calls.querySelector(s));
  const rows = [...calls.querySelectorAll("tbody tr")].map((row) => {
    const cells = [...row.cells].map((cell) => cell.textContent);
    return { row, count: Number(cells[0].replaceAll(",", "")), decision: cells[2], text: cells.slice(1, 5).join(" ").toLowerCase() };
  });
  const update = () => {
    const words = input.value.toLowerCase().split(/\s+/);
    let shown = 0;
    let all = 0;
    for (const { row, count, decision, text } of rows) {
      row.hidden = (select.value !== "" && select.value !== decision) || !words.every((word) => text.includes(word));
      shown += row.hidden ? 0 : count;
      all += count;
    }
    output.value = `${shown.toLocaleString("en")} of ${all.toLocaleString("en")} calls`;
  };
  filter.addEventListener("input", update);
  filter.hidden = false;
  update();
}

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll(":is(#changes, #diffs) details")) details.open = true;
});
