// The address is the only state, as #PLACE?KEY=VALUE&... Controls and links change the address, and `show` draws it.
const PAGE = 25;
const VERDICTS = ["differs", "crash", "unstable", "timeout", "rejected", "unsupported", "match", "no kernel"];
const FILTERS = ["q", "target", "op", "verdict", "nature", "tag", "cause", "calls", "finding"];
const PAIR = ["from", "to"];
const NOUNS = { op: "operator", calls: "kind of calls", from: "target", to: "target" };
const form = document.querySelector(".filters");
const chooser = document.querySelector(".chooser");
const controls = [...document.querySelectorAll(":is(.filters, .chooser) [name]")];
const list = document.getElementById("rows");
const further = document.getElementById("further");

async function unpack(script) {
  if (script.dataset.encoding === "json") return JSON.parse(script.textContent);
  const packed = atob(script.textContent);
  const bytes = new Uint8Array(packed.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = packed.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const data = await unpack(document.getElementById("data"));
const words = data.strings;
const cases = data.cases.map(([id, op, tags, meaning, note]) => ({ id, op, tags, meaning, note }));
const findings = data.findings.map(([names, headings]) => ({ names, headings, card: null }));
for (const card of document.querySelectorAll(".finding")) findings[card.dataset.number].card = card;
const ranked = VERDICTS.map(() => []);
for (const [number, found, target, api, via, verdict, nature, causes, call = 0, reason = 0, answer = 0, needs = 0] of data.results) {
  const result = { of: cases[number], finding: findings[found], target, api, via, verdict, nature, causes, call, reason, answer, needs };
  ranked[VERDICTS.indexOf(words[verdict])].push(result);
}
const results = ranked.flat();
// What each key of the address may hold.
const choices = {
  ...Object.fromEntries(controls.filter((control) => control.options)
    .map((select) => [select.name, new Set([...select.options].map((option) => option.value))])),
  tag: new Set(cases.flatMap((one) => one.tags.map((tag) => words[tag]))),
  cause: new Set(findings.flatMap((finding) => finding.names.map((name) => words[name]))),
  calls: new Set(["direct", "recipe"]),
  finding: new Set(findings.map((finding) => finding.card?.id)),
};
let folded;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function parse(hash) {
  const [, place, query] = hash.match(/^#?([^?]*)\??(.*)$/s);
  return { place, state: Object.fromEntries(new URLSearchParams(query)) };
}

function address(place, state) {
  const query = String(new URLSearchParams(Object.entries(state).filter(([, value]) => value)));
  return `#${place}${query && `?${query}`}`;
}

function only(state, keys) {
  return Object.fromEntries(keys.filter((key) => state[key]).map((key) => [key, state[key]]));
}

// The scripts of calls

for (const call of document.querySelectorAll("[data-script]")) {
  const copy = element("button", { type: "button" }, "Copy script");
  copy.dataset.copy = "";
  const paragraphs = data.scripts[call.dataset.script].map((number) => data.paragraphs[number]);
  const source = element("pre", { tabIndex: 0 }, paragraphs.join("\n\n\n"));
  const script = element("div", { className: "script" }, element("header", {}, "Runs without this tool", copy), source);
  call.append(element("details", { className: "long" }, element("summary", {}, "Script"), script));
}

// The list of results

function details(result) {
  const facts = element("dl", { className: "facts" });
  const texts = {
    Meaning: words[result.of.meaning], Call: words[result.call], Needs: words[result.needs], Answer: words[result.answer],
    Reason: words[result.reason], Nature: words[result.nature], Note: words[result.of.note],
    Tags: result.of.tags.map((tag) => words[tag]).join(", "),
  };
  for (const [name, text] of Object.entries(texts)) {
    if (text) facts.append(element("dt", {}, name), element("dd", {}, element("code", {}, text)));
  }
  const content = facts.children.length ? facts : "The run is too large for this page; see results.jsonl.";
  return element("tr", { className: "more" }, element("td", { colSpan: 5 }, content));
}

// A narrow column may then break a name between its words.
function breakable(name) {
  return name.split(/(?<=[._,[])/).flatMap((part) => [part, element("wbr")]);
}

function row(result) {
  const button = element("button", { type: "button", ariaExpanded: "false" }, ...breakable(words[result.of.id]));
  const verdict = words[result.verdict];
  const card = result.finding?.card;
  const reason = words[result.reason];
  const why = words[result.causes] || (reason.length > 90 ? `${reason.slice(0, 87)}...` : reason) || (card ? "unexplained" : "");
  const cells = [
    [button], [words[result.target]], [element("code", {}, ...breakable(words[result.api]))],
    [element("span", { className: `chip ${verdict.replace(" ", "-")}` }, verdict)],
    card ? [element("a", { href: `#${card.id}` }, ...breakable(why))] : [why],
  ];
  const made = element("tr", {}, ...cells.map((cell) => element("td", {}, ...cell)));
  button.addEventListener("click", () => {
    const open = button.ariaExpanded === "true";
    if (open) made.nextSibling.remove(); else made.after(details(result));
    button.ariaExpanded = String(!open);
  });
  return made;
}

function rowsWanted(state) {
  return Math.max(Math.min(Number.parseInt(state.rows, 10) || PAGE, 10_000), PAGE);
}

function showResults(state, fitting) {
  const listed = fitting.slice(0, rowsWanted(state));
  list.replaceChildren(...listed.map(row));
  document.getElementById("no-results").hidden = fitting.length > 0;
  further.hidden = listed.length === fitting.length || rowsWanted({ rows: listed.length + 1 }) <= listed.length;
  further.textContent = `Show more (${(fitting.length - listed.length).toLocaleString("en")} left)`;
}

// Filters

function showFindings(state) {
  const { q = "", target, op, verdict, nature, tag, cause, calls, finding } = state;
  const terms = q.toLowerCase().split(/\s+/).filter(Boolean);
  if (terms.length) folded ??= words.map((word) => word.toLowerCase());
  // Most strings repeat, so each is searched once rather than once for each result.
  const hits = terms.map((term) => folded.map((word) => word.includes(term)));
  const isIn = (own, hit) => own?.headings.some((heading) => hit[heading]) || own?.names.some((name) => hit[name]);
  const holds = (r, hit) => hit[r.of.id] || hit[r.of.op] || hit[r.of.note] || hit[r.target] || hit[r.api] || hit[r.verdict]
    || hit[r.nature] || hit[r.causes] || hit[r.call] || hit[r.reason] || r.of.tags.some((name) => hit[name]) || isIn(r.finding, hit);
  const isChosen = (own) => (!cause || own?.names.some((name) => words[name] === cause)) && (!finding || own?.card?.id === finding);
  const wasMade = (r) => words[r.verdict] !== "unsupported" && words[r.verdict] !== "no kernel";
  const chosen = results.filter((r) => (!target || words[r.target] === target) && (!op || words[r.of.op] === op)
    && (!verdict || words[r.verdict] === verdict) && (!nature || words[r.nature] === nature)
    && (!tag || r.of.tags.some((name) => words[name] === tag)) && (!calls || (words[r.via] === calls && wasMade(r)))
    && isChosen(r.finding));
  const fitting = chosen.filter((r) => hits.every((hit) => holds(r, hit)));

  const [byFilters, byAll] = [chosen, fitting].map((some) => new Set(some.map((r) => r.finding)));
  let shown = 0;
  for (const own of findings.filter(({ card }) => card)) {
    const { card } = own;
    // A finding may have no result on the page, and its card says things that its results do not.
    const fits = byFilters.has(own) || (!nature && !tag && !calls && isChosen(own)
      && Object.entries({ target, op, verdict }).every(([key, value]) => !value || card.dataset[key] === value));
    const said = terms.length ? [...card.querySelectorAll("summary, .said p, .promise")].map((part) => part.textContent).join(" ").toLowerCase() : "";
    card.hidden = !(byAll.has(own) || (fits && terms.every((term, n) => said.includes(term) || isIn(own, hits[n]))));
    shown += !card.hidden;
  }
  for (const box of document.querySelectorAll(".cause, .tier")) box.hidden = !box.querySelector(".finding:not([hidden])");
  document.getElementById("no-findings").hidden = shown > 0;
  document.getElementById("shown-findings").textContent = `${counted(shown, "finding")}, `;
  document.getElementById("shown-results").textContent = counted(fitting.length, "result");
  return fitting;
}

// Every filter is on show: one that no menu holds is a button that takes it off.
function showControls(state) {
  const off = [];
  for (const key of FILTERS.filter((one) => one !== "q" && state[one])) {
    if (![...form.elements[key]?.options ?? []].some((option) => option.value === state[key])) off.push(key);
  }
  for (const control of controls) {
    const value = state[control.name] ?? "";
    if (control.value !== value) control.value = value;
  }
  const labels = { calls: `${state.calls} calls made`, finding: "one finding" };
  document.getElementById("narrowed").replaceChildren(...off.map((key) => element("button", {
    type: "button", title: "Remove this filter",
    onclick: () => { change({ [key]: "" }); form.elements.q.focus({ preventScroll: true }); },
  }, (choices[key].has(state[key]) && labels[key]) || `${NOUNS[key] ?? key}: ${state[key]}`)));
}

function showUnknown(place, state) {
  const troubles = Object.entries(state).filter(([, value]) => value).map(([key, value]) => {
    if (![...FILTERS, ...PAIR, "rows"].includes(key)) return `There is no filter "${key}".`;
    return choices[key]?.has(value) === false ? `This run has no ${NOUNS[key] ?? key} "${value}".` : "";
  });
  if (place.startsWith("finding-") && !document.getElementById(place)) troubles.push("This run does not have the finding that the link names.");
  const notice = document.getElementById("unknown");
  notice.textContent = troubles.filter(Boolean).join(" ");
  notice.hidden = !notice.textContent;
}

// From one target to another

const hint = document.getElementById("no-comparison");
const invitation = hint?.textContent;

function showComparisons({ from, to }) {
  const all = [...document.querySelectorAll(".comparison")];
  const chosen = all.filter(({ dataset }) => dataset.from === from && (!to || dataset.to === to));
  for (const one of all) {
    one.hidden = !chosen.includes(one);
    one.open = !one.hidden && chosen.length === 1;
  }
  const stranger = [from, to].find((name) => name && !choices.to.has(name));
  hint.hidden = chosen.length > 0;
  if (stranger) hint.textContent = `This run has no target "${stranger}".`;
  else if (from && from === to) hint.textContent = "Choose two different targets.";
  else if (from) hint.textContent = `The run is too large for this page to hold every pair. Use: conformance report --against ${from}`;
  else hint.textContent = invitation;
}

// The address

const drawn = {};

function changed(part, state) {
  const was = drawn[part];
  drawn[part] = JSON.stringify(state);
  return was !== drawn[part];
}

function show() {
  const { place, state } = parse(location.hash);
  state.from ||= document.getElementById("compare")?.dataset.from ?? "";
  showControls(state);
  showUnknown(place, state);
  if (chooser && changed("pair", only(state, PAIR))) showComparisons(state);
  if (changed("list", only(state, [...FILTERS, "rows"]))) showResults(state, showFindings(state));
  for (const one of document.querySelectorAll(".current")) one.classList.remove("current");
  const goal = document.getElementById(place);
  goal?.classList.add("current");
  // The bar of filters stays on the screen, and its height depends on what it holds.
  document.documentElement.style.scrollPaddingTop = getComputedStyle(form).position === "sticky" ? `${form.offsetHeight + 16}px` : "";
  return goal?.hidden || (!goal && place.startsWith("finding-")) ? form : goal;
}

// A link to a filtered list puts the focus on its first entry, and one to a pair of targets on their comparison.
function entrance(goal) {
  const isFiltered = FILTERS.some((key) => parse(location.hash).state[key]);
  const first = {
    compare: ".comparison:not([hidden])",
    differences: isFiltered && ".finding:not([hidden]), #rows button",
    results: isFiltered && "#rows button",
  }[goal.id];
  return (first && goal.querySelector(first)) || goal;
}

// Editing a view makes no new entry in the history, and moves nothing.
function change(values, place) {
  const now = parse(location.hash);
  const hash = address(place ?? (now.place === "results" ? "results" : "differences"), { ...now.state, rows: "", ...values });
  history.replaceState(history.state, "", hash);
  show();
}

function filter(values) {
  const section = document.getElementById("differences");
  const scrolledPast = section.getBoundingClientRect().top < 0;
  change(values);
  if (scrolledPast) document.getElementById(parse(location.hash).place).scrollIntoView();
}

// The pair goes along with every link. So do the filters, unless the link has its own or leads from above them.
function destination(link) {
  const [now, next] = [location.hash, link.hash].map(parse);
  const keepsFilters = link.closest("nav, .filters, #results") && !Object.keys(next.state).length;
  return address(next.place, { ...only(now.state, keepsFilters ? [...FILTERS, ...PAIR] : PAIR), ...next.state });
}

form.addEventListener("input", ({ target }) => filter({ [target.name]: target.value }));
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", (event) => {
  event.preventDefault();
  const keys = Object.keys(parse(location.hash).state).filter((key) => !PAIR.includes(key));
  filter(Object.fromEntries(keys.map((key) => [key, ""])));
});
chooser?.addEventListener("input", ({ target }) => change({ [target.name]: target.value }, "compare"));
further.addEventListener("click", () => {
  const listed = rowsWanted(parse(location.hash).state);
  change({ rows: String(listed + 4 * PAGE) }, "results");
  list.children[listed].querySelector("button").focus();
});
// A browser may restore what the controls held in another entry of the history.
addEventListener("pageshow", show);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
  event.preventDefault();
  form.elements.q.focus();
});
form.hidden = false;
if (chooser) chooser.hidden = false;
const goTo = followAddress(show, entrance);
onLinkInPage((link) => goTo(destination(link)));
