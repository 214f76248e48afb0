"use strict";
// The scripts compute no statistic, and put the report's texts into the page only as text.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

// What stands between backticks is shown as code.
function words(text) {
  const parts = text.split(/(?<!`)`([^`]+)`(?!`)/);
  return parts.map((part, index) => (index % 2 ? element("code", {}, part) : part));
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function link(state, ...children) {
  const given = Object.entries(state).filter(([, value]) => value !== undefined);
  return element("a", { href: `#${new URLSearchParams(given)}` }, ...children);
}

function placesOf(subject) {
  return [...document.querySelectorAll(`[data-subject="${CSS.escape(subject)}"]`)];
}

// A link to an issue or a rule, if the page has it.
function subjectLink(subject, label) {
  const [place] = subject ? placesOf(subject) : [];
  return place && link({ tab: place.closest("section").id, open: subject }, label ?? titleOf(place));
}

function titleOf(place) {
  return (place.querySelector(".title") ?? place).textContent;
}
