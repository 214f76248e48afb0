// Every figure is in the page already. This only chooses which are shown.
const filters = document.getElementById("filters");
function show() {
  const key = `${filters.elements.project?.value ?? 0}-${filters.elements.period.value}`;
  for (const part of document.querySelectorAll("[data-views]")) {
    part.hidden = !part.dataset.views.split(" ").includes(key);
  }
}
if (filters) {
  filters.hidden = false;
  filters.addEventListener("change", show);
  addEventListener("pageshow", show);
}
