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

// A double click sends a form once. The server would give the same job, but a file goes twice.
let sentAt = -Infinity;
document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.method !== "post") return;
  if (event.timeStamp - sentAt < 1000) event.preventDefault();
  else sentAt = event.timeStamp;
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-ticks] button")) tick(target.parentNode.dataset.ticks, target.value === "all");
  if (target.matches("[data-ticks-all]")) tick(target.dataset.ticksAll, target.checked);
  if (target.matches("#builder button")) build(target.closest("#builder"), target.value);
  if (target.matches("[data-keeps-settings]")) keepSettings(target);
});

function tick(name, checked) {
  for (const box of document.getElementsByName(name)) box.checked = checked;
}

// Fit's model can be built of ticked variables, which are added to the formula on its last line.
function build(builder, sign) {
  const ticked = [...builder.querySelectorAll("input:checked")];
  if (!ticked.length) return;
  const field = builder.closest("form").elements.model;
  const lines = field.value.split("\n").filter((line) => line.trim());
  const start = lines.at(-1)?.includes("~") ? `${lines.pop().trim()} +` : builder.dataset.start;
  field.value = [...lines, `${start} ${ticked.map((box) => box.value).join(sign)}`].join("\n");
  for (const box of ticked) box.checked = false;
}

// The link into or out of Cached Data Mode takes the settings along.
function keepSettings(link) {
  const address = new URL(link.href);
  for (const field of link.closest("form").querySelectorAll(".fields [name]:not([type=file], #id_batchOutput, #id_emailSubject)")) {
    const isList = field.name.endsWith("-ticked") || field.closest("fieldset[aria-describedby]");
    const value = field.type === "checkbox" && !field.checked ? "" : field.value;
    if (value || (field.type === "checkbox" && !isList)) address.searchParams.append(field.name.replace(/-ticked$/, ""), value);
  }
  link.href = address;
}
