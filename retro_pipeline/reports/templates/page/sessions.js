// The list of sessions: search, order and paging.

const PAGE_OF_ROWS = 50;
const COLUMNS = { pushback: "Pushback", errors: "Tool errors", lost: "Lines lost", minutes: "Minutes", cost: "Cost" };
const data = JSON.parse(document.getElementById("session-data").textContent);
const sessions = data.rows.map((row, index) => ({ subjects: [], ...row, timeline: data.timelines[index] }));
const columns = Object.keys(COLUMNS).filter((key) => sessions.some((session) => session[key] !== undefined));
const rowsShown = new Map(); // by address, for the way back
const hasProjects = new Set(sessions.map((session) => session.project)).size > 1;

function labelsOf({ id, goal, outcome, project, agent, model, person, branch }) {
  return [id, goal, outcome, project, agent, model, person, branch].join(" ").toLowerCase();
}

// Each text of the timeline with its line, the person's own first.
function textsOf({ timeline }) {
  const turns = timeline?.turns ?? [];
  const notes = [...turns.flatMap((turn) => turn.notes ?? []), ...(timeline?.notes ?? [])];
  return [
    ...turns.map((turn) => ({ text: turn.request, line: turn.line })),
    ...notes,
    ...Object.values(timeline?.lists ?? {}).flat().map((text) => ({ text })),
    ...turns.map((turn) => ({ text: turn.reply, line: turn.line })),
  ].filter(({ text }) => text);
}

// Null unless the session has every word. The match is where the first was found that its row does not show.
function search(session, query) {
  const labels = labelsOf(session);
  const missing = query.filter((word) => !labels.includes(word));
  const texts = missing.length ? textsOf(session) : [];
  const places = missing.map((word) => texts.find(({ text }) => text.toLowerCase().includes(word)));
  return places.every(Boolean) ? { session, match: places[0], word: missing[0] } : null;
}

function excerpt(text, word) {
  const at = text.toLowerCase().indexOf(word);
  const [start, end] = [Math.max(0, at - 40), at + word.length];
  const [before, after] = [(start ? "…" : "") + text.slice(start, at), text.slice(end, end + 80)];
  return element("q", {}, before, element("mark", {}, text.slice(at, end)), after, text[end + 80] ? "…" : "");
}

function figureOf(session, key) {
  if (session[key] === undefined) return "";
  return key === "cost" ? session.price : Math.round(session[key]).toLocaleString("en");
}

function sessionRow({ session, match, word }) {
  const facts = [session.at, hasProjects && (projectOption(session.project)?.text ?? session.project), session.model ?? session.agent, session.outcome];
  const cells = columns.map((key) => {
    const cell = element("td", { className: session[key] ? key : "faint" }, figureOf(session, key));
    cell.dataset.label = COLUMNS[key];
    return cell;
  });
  const goal = link({ session: session.id, line: match?.line }, session.goal);
  const about = element("th", {}, goal, element("small", {}, facts.filter(Boolean).join(" · ")));
  about.append(match ? excerpt(match.text, word) : "");
  return element("tr", {}, about, cells);
}

function sessionTable(found, sort) {
  const heading = (key, label) => element("th", { ariaSort: key === sort ? "descending" : null }, link({ sort: key }, label));
  const head = element("tr", {}, heading("", "Session"), columns.map((key) => heading(key, COLUMNS[key])));
  const rows = element("tbody");
  const more = element("button", { type: "button" });
  const showUpTo = (count) => {
    rows.append(...found.slice(rows.rows.length, count).map(sessionRow));
    rowsShown.set(location.hash, count);
    more.hidden = rows.rows.length === found.length;
    more.textContent = `Show ${Math.min(PAGE_OF_ROWS, found.length - rows.rows.length)} more`;
  };
  more.onclick = () => showUpTo(rows.rows.length + PAGE_OF_ROWS);
  showUpTo(rowsShown.get(location.hash) ?? PAGE_OF_ROWS);
  return element("div", { className: "card" }, element("table", {}, element("thead", {}, head), rows), more);
}

function showSessions({ project, met, agent, model, q = "", sort = "" }, view) {
  const { first, last, sessions: inView } = view.dataset;
  const isWhole = view.dataset.period === "all";
  const listed = sessions.filter((one) => {
    const day = one.at.slice(0, 10);
    return (!project || one.project === project) && (isWhole || (first <= day && day <= last));
  });
  const query = q.toLowerCase().split(/\s+/).filter(Boolean);
  const isChosen = (one) => (!met || one.subjects.includes(met)) && (!agent || one.agent === agent) && (!model || one.model === model);
  const found = listed.filter(isChosen).map((one) => search(one, query)).filter(Boolean);
  const order = sort in COLUMNS ? sort : "";
  const valueOf = ({ session }) => session[order] ?? -1;
  found.sort((one, other) => valueOf(other) - valueOf(one) || other.session.at.localeCompare(one.session.at));

  const chosen = met || agent || model;
  const narrowed = chosen || query.length ? `${found.length.toLocaleString("en")} of ` : "";
  const unlisted = inView - listed.length;
  document.getElementById("session-count").replaceChildren(
    `${narrowed}${counted(listed.length, "session")}, ${first} to ${last}`,
    ...(chosen ? [", for “", subjectLink(met) ?? chosen, "”. ", link({ met: "", agent: "", model: "" }, "List all")] : ["."]),
    unlisted > 0 ? ` This page leaves out ${unlisted.toLocaleString("en")} more of that time.` : "",
    query.length ? " Only the shortened texts on this page were searched; see below." : "",
  );
  const none = element("p", { className: "card" }, "No session matches. ", !isWhole && link({ period: "all" }, "Try the whole history"));
  document.getElementById("session-rows").replaceChildren(found.length ? sessionTable(found, order) : none);
}
