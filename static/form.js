// Refuse an oversized file at once, instead of after sending it.
for (const input of document.querySelectorAll("input[data-max-bytes]")) {
  input.addEventListener("change", () => {
    const limit = Number(input.dataset.maxBytes);
    const over = limit > 0 && input.files[0]?.size > limit;
    input.setCustomValidity(over ? `The limit is ${limit.toLocaleString("en")} bytes. Zip the file.` : "");
    input.reportValidity();
  });
}

// A browser can't point at a wrong field that is folded away.
document.addEventListener("invalid", (event) => event.target.closest("details")?.setAttribute("open", ""), true);

// Buttons that tick or untick a long list. They need this script, so it is what shows them.
for (const buttons of document.querySelectorAll("[data-ticks]")) {
  buttons.hidden = false;
  buttons.addEventListener("click", ({ target }) => {
    if (!target.matches("button")) return;
    for (const box of document.getElementsByName(buttons.dataset.ticks)) box.checked = target.value === "all";
  });
}

// Fit's model can be built of ticked variables, which are added to the formula on its last line.
const builder = document.getElementById("builder");
if (builder) {
  builder.hidden = false;
  builder.addEventListener("click", ({ target }) => {
    const ticked = [...builder.querySelectorAll("input:checked")];
    if (!target.matches("button") || !ticked.length) return;
    const field = builder.closest("form").elements.model;
    const lines = field.value.split("\n").filter((line) => line.trim());
    const start = lines.at(-1)?.includes("~") ? `${lines.pop().trim()} +` : builder.dataset.start;
    field.value = [...lines, `${start} ${ticked.map((box) => box.value).join(target.value)}`].join("\n");
    for (const box of ticked) box.checked = false;
  });
}
