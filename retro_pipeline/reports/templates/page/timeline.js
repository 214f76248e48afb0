// One session: its turns in order, with what went wrong in each and what it cost.

function noteItem({ kind, text, line, subject, file, place: written }) {
  const place = element("span", { className: "path" }, written ?? `line ${line}`);
  const more = subjectLink(subject, kind === "broken rule" ? "The rule" : "Recurring issue");
  const item = element("li", {}, element("span", { className: "tag hurts" }, kind), " ", words(text), " ", place, " ", more);
  Object.assign(item.dataset, { line }, file && { file });
  return item;
}

function noteList({ notes, moreNotes }) {
  const rest = moreNotes && element("li", { className: "faint" }, `and ${moreNotes} more`);
  return notes && element("ul", { className: "notes" }, notes.map(noteItem), rest);
}

function classOf(turn) {
  return turn.pushback ? "pushed-back" : "plain";
}

function turnItem(turn, index, turns) {
  const isSameDay = turns[index - 1]?.at?.slice(0, 10) === turn.at?.slice(0, 10);
  const facts = [isSameDay ? turn.at?.slice(11) : turn.at, `line ${turn.line}`, turn.speaker, turn.price];
  const pushback = turn.pushback && element("span", { className: "tag new" }, turn.pushback);
  const item = element(
    "li",
    { className: classOf(turn) },
    index > 0 && turn.path && element("p", { className: "path" }, `Continued in ${turn.path}`),
    element("small", {}, facts.filter(Boolean).join(" · "), " ", pushback, " ", subjectLink(turn.subject, "Repeated ask")),
    turn.request && element("p", { className: "request" }, words(turn.request)),
    turn.work && element("p", { className: "faint" }, words(turn.work)),
    noteList(turn),
    turn.reply && element("p", { className: "faint" }, element("b", {}, "Agent: "), words(turn.reply)),
  );
  item.dataset.line = turn.line;
  item.dataset.file = turns.slice(0, index + 1).findLast((one) => one.path).path.split(/[\\/]/).pop();
  return item;
}

// A bar for each turn, as high as its cost, or without prices as its number of calls.
function turnChart(turns, items) {
  const key = turns.some((turn) => turn.cost) ? "cost" : "calls";
  const highest = turns.reduce((one, other) => ((other[key] ?? 0) > (one[key] ?? 0) ? other : one));
  const sizeOf = (turn) => turn.price ?? counted(turn.calls, "call");
  const bars = turns.map((turn, index) => {
    const bar = element("span");
    bar.style.height = `${(100 * (turn[key] ?? 0)) / (highest[key] || 1)}%`;
    const title = `Turn ${index + 1}, ${sizeOf(turn)}: ${turn.request?.slice(0, 80) ?? ""}`;
    const className = `${classOf(turn)}${turn.notes ? " failed" : ""}`;
    return element("button", { type: "button", className, title, ariaLabel: title, onclick: () => reveal(items[index]) }, bar);
  });
  const legend = `Each bar is a turn, and the highest is ${sizeOf(highest)}. Orange is pushback; a red foot marks a failure.`;
  return element("div", { className: "card" }, element("div", { className: "turn-bars" }, bars), element("small", {}, legend));
}

function showCommand(id) {
  const quoted = /^[\w.:+@=-]+$/.test(id) ? id : `'${id.replaceAll("'", `'"'"'`)}'`;
  return element("code", { className: "command" }, `retro show ${quoted} ${document.getElementById("session").dataset.options}`);
}

function timelineParts({ ending, gaps = [], path, turns = [], lists, ...rest }) {
  const items = turns.map(turnItem);
  const card = (title, content) => content && element("div", { className: "card" }, element("h3", {}, title), content);
  const listOf = (lines) => element("ul", {}, lines.map((line) => element("li", {}, words(line))));
  return [
    element("p", {}, element("b", {}, "Outcome: "), ending),
    element("p", { className: "path" }, path ?? turns[0].path),
    gaps.map((gap) => element("p", { className: "notice" }, words(gap))),
    turns.length > 1 && turnChart(turns, items),
    turns.length > 0 && element("ol", { className: "card turns" }, items),
    card(turns.length ? "Failures in sub-agents or in its retrospection" : "Failures", noteList(rest)),
    element("div", { className: "columns" }, Object.entries(lists).map(([title, lines]) => card(title, listOf(lines)))),
  ].flat();
}

function sessionParts(session) {
  const { at, project, person, agent, model, branch, timeline } = session;
  const facts = [at, project, person, agent, model, branch && `branch ${branch}`];
  const figures = Object.keys(COLUMNS).filter((key) => session[key] !== undefined);
  const chip = (key) => element("span", {}, element("b", { className: key }, figureOf(session, key)), element("small", {}, COLUMNS[key]));
  return [
    element("h2", {}, words(session.goal)),
    element("p", { className: "faint" }, facts.filter(Boolean).join(" · ")),
    element("p", { className: "chips" }, figures.map(chip)),
    ...(timeline ? timelineParts(timeline) : [element("p", { className: "card" }, "To stay small, this page leaves out its timeline.")]),
  ];
}

// As for `retro show`, the start of an id is enough if it is unique.
function sessionNamed(id) {
  const starting = sessions.filter((one) => one.id.startsWith(id));
  return starting.length === 1 ? starting[0] : starting.find((one) => one.id === id);
}

// Returns the turn or failure at `line`, if the session has one.
function showSession({ session: id, line, file }) {
  const [place, session] = [document.getElementById("session"), sessionNamed(id)];
  place.replaceChildren(
    element("p", {}, link({ session: "" }, "← The list of sessions")),
    ...(session ? sessionParts(session) : [element("p", { className: "card" }, "This page does not have that session.")]).filter(Boolean),
    element("p", { className: "faint" }, "In the terminal: ", showCommand(id)),
  );
  const isInTheFile = (one) => !file || one.closest("[data-file]").dataset.file === file;
  const lines = line ? [...place.querySelectorAll("[data-line]")].filter(isInTheFile) : [];
  const turns = lines.filter((one) => one.parentElement.matches(".turns"));
  const exact = [...turns, ...lines].find((one) => one.dataset.line === line);
  return exact ?? turns.findLast((one) => Number(one.dataset.line) <= line);
}
