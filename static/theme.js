// A theme that the reader chose. This runs before the page is drawn, so that none other flashes.
function showTheme() {
  if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
  else delete document.documentElement.dataset.theme;
}
showTheme();

addEventListener("DOMContentLoaded", () => {
  const choice = document.getElementById("theme");
  choice.value = localStorage.theme ?? "";
  choice.addEventListener("change", () => {
    localStorage.theme = choice.value;
    showTheme();
  });
});
