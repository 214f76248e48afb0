// The address holds all that is chosen: the tab, the filters, the search, and what is open.

const LASTING = ["project", "period"]; // a link to another tab keeps these
const ALL_PROJECTS = "*";
const tabs = [...document.querySelectorAll("main > section")];
const views = [...document.getElementById("views").options];
const filters = document.getElementById("filters");
const searchForm = document.getElementById("search");
const scrolled = new Map(); // by address, for the way back

function stateOf(hash) {
  return Object.fromEntries(new URLSearchParams(hash.replace(/^#/, "")));
}

function addressOf(state) {
  const isDefault = ([name, value]) => !value || (name === "project" && value === ALL_PROJECTS);
  return `#${new URLSearchParams(Object.entries(state).filter((one) => !isDefault(one)))}`;
}

// The state after some changes. What was opened is closed again.
function changed(changes) {
  const { open, line, file, ...now } = stateOf(location.hash);
  const staysInTheList = changes.tab === now.tab && changes.session;
  const kept = changes.tab && !staysInTheList ? Object.fromEntries(LASTING.map((name) => [name, now[name]])) : now;
  return { tab: now.tab, ...kept, ...changes };
}

function projectOption(project) {
  const options = [...(filters.elements.project?.options ?? [])];
  return options.find((one) => !one.disabled && one.value === project);
}

// A period that is longer than the project's history is the whole of it.
function viewOf({ project, period }) {
  const number = projectOption(project)?.dataset.number ?? "0";
  const own = views.filter((one) => one.value.startsWith(`${number}-`));
  const named = (key) => own.find((one) => one.dataset.period === key);
  return { number, own, view: period ? (named(period) ?? named("all")) : own.find((one) => "default" in one.dataset) };
}

function applyFilters(state) {
  const { number, own, view } = viewOf(state);
  for (const part of document.querySelectorAll("[data-views]")) part.hidden = !part.dataset.views.split(" ").includes(view.value);
  for (const part of document.querySelectorAll("[data-project]")) part.hidden = part.dataset.project !== number;
  const { project, period } = filters.elements;
  period.replaceChildren(...own.map((one) => new Option(one.textContent, one.dataset.period, false, one === view)));
  if (project) project.value = number === "0" ? "" : state.project;
  return view;
}

// Widens the filters as far as it takes to show the subject.
function findSubject(state) {
  for (const wider of [{}, { period: "all" }, { period: "all", project: "" }]) {
    applyFilters({ ...state, ...wider });
    const place = placesOf(state.open).find((one) => !one.closest("[hidden]"));
    if (place) return [{ ...state, ...wider }, place];
  }
  return [state, null];
}

function reveal(place) {
  for (let outer = place.closest("details"); outer; outer = outer.parentElement.closest("details")) outer.open = true;
  document.querySelector(".revealed")?.classList.remove("revealed");
  place.classList.add("revealed");
  place.scrollIntoView();
}

function show() {
  let state = stateOf(location.hash);
  let place = null;
  const tab = tabs.find((one) => one.id === state.tab) ?? tabs[0];
  for (const one of tabs) one.hidden = one !== tab;
  for (const one of document.querySelectorAll("nav a")) one.ariaCurrent = stateOf(one.hash).tab === tab.id ? "page" : null;
  if (state.open) {
    [state, place] = findSubject(state);
    history.replaceState(null, "", addressOf(state));
  }
  document.getElementById("missing").hidden = !state.open || Boolean(place);
  const view = applyFilters(state);
  const isOneSession = tab.id === "sessions" && Boolean(state.session);
  for (const menu of filters.elements) menu.parentElement.hidden = isOneSession || !tab.dataset.filters?.includes(menu.name);
  document.getElementById("session").hidden = !isOneSession;
  document.getElementById("session-list").hidden = isOneSession;
  if (isOneSession) {
    place = showSession(state);
  } else if (tab.id === "sessions") {
    if (searchForm.elements.q.value !== (state.q ?? "")) searchForm.elements.q.value = state.q ?? "";
    searchForm.elements.sort.value = state.sort in COLUMNS ? state.sort : "";
    showSessions({ ...state, project: projectOption(state.project)?.value }, view);
  }
  return place;
}

function arrive() {
  const place = show();
  if (place) reveal(place);
  else scrollTo(0, scrolled.get(location.hash) ?? 0);
}

// A filter changes the address in place, so that Back leaves the tab and not one letter of a search.
function onFormChange({ target }) {
  history.replaceState(null, "", addressOf(changed({ [target.name]: target.value })));
  show();
}

// A link names only what it changes. It is made whole before it is followed, copied or opened in a new tab.
function completeLink({ target }) {
  const anchor = target.closest?.('a[href^="#"]');
  if (!anchor) return;
  anchor.dataset.changes ??= anchor.hash;
  anchor.setAttribute("href", addressOf(changed(stateOf(anchor.dataset.changes))));
  scrolled.set(location.hash, scrollY);
  scrolled.delete(anchor.hash);
}

// The points' own labels hold the numbers, so the page need not carry them twice.
function fillNumbers({ target }) {
  if (!target.matches(".numbers") || target.querySelector("table")) return;
  const labels = [...target.parentElement.querySelectorAll("circle title")].map((one) => one.textContent.split(": "));
  target.append(element("table", {}, labels.map(([days, figure]) => element("tr", {}, element("th", {}, days), element("td", {}, figure)))));
}

document.querySelector("nav").append(...tabs.map((tab) => link({ tab: tab.id }, tab.dataset.title)));
document.getElementById("bar").hidden = searchForm.hidden = false;
for (const option of searchForm.elements.sort.options) option.hidden = Boolean(option.value) && !columns.includes(option.value);
history.scrollRestoration = "manual";
filters.addEventListener("change", onFormChange);
searchForm.addEventListener("input", onFormChange);
searchForm.addEventListener("submit", (event) => event.preventDefault());
for (const name of ["click", "auxclick", "contextmenu"]) document.addEventListener(name, completeLink, true);
document.addEventListener("toggle", fillNumbers, true);
addEventListener("hashchange", arrive);
arrive();
