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
