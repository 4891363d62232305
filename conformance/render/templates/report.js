// The address holds the whole state, as #PLACE?FILTERS, so that any view can be reloaded or sent on.
const PAGE = 25;
const VERDICTS = ["differs", "crash", "unstable", "timeout", "rejected", "unsupported", "match"];
const form = document.querySelector(".filters");
const fields = [...form.querySelectorAll("[name]")];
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
const ranked = VERDICTS.map(() => []);
for (const [number, finding, target, api, via, verdict, causes, call, reason, answer] of data.results) {
  const result = { of: cases[number], finding, target, api, via, verdict, causes, call, reason, answer };
  ranked[VERDICTS.indexOf(words[verdict])].push(result);
}
const results = ranked.flat();
const findings = new Map([...document.querySelectorAll(".finding")].map((card) => [Number(card.dataset.number), card]));
let folded;
let fitting = [];
let listed = 0;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function details(result) {
  const facts = element("dl", { className: "facts" });
  const texts = {
    Meaning: words[result.of.meaning], Call: words[result.call], Answer: words[result.answer],
    Reason: words[result.reason], Note: words[result.of.note], Tags: result.of.tags.map((tag) => words[tag]).join(", "),
  };
  for (const [name, text] of Object.entries(texts)) {
    if (text) facts.append(element("dt", {}, name), element("dd", {}, element("code", {}, text)));
  }
  const content = facts.children.length ? facts : "The run is too large for this page; see results.jsonl.";
  return element("tr", { className: "more" }, element("td", { colSpan: 5 }, content));
}

function row(result) {
  const button = element("button", { type: "button", ariaExpanded: "false" }, words[result.of.id]);
  const verdict = words[result.verdict];
  const card = findings.get(result.finding);
  const reason = words[result.reason];
  const why = words[result.causes] || (reason.length > 90 ? `${reason.slice(0, 87)}...` : reason) || (card ? "unexplained" : "");
  const cells = [
    button, words[result.target], element("code", {}, words[result.api]),
    element("span", { className: `chip ${verdict}` }, verdict), card ? element("a", { href: `#${card.id}` }, why) : why,
  ];
  const made = element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
  button.addEventListener("click", () => {
    const open = button.ariaExpanded === "true";
    if (open) made.nextSibling.remove(); else made.after(details(result));
    button.ariaExpanded = String(!open);
  });
  return made;
}

function listMore(count) {
  list.append(...fitting.slice(listed, listed + count).map(row));
  listed = Math.min(listed + count, fitting.length);
  further.hidden = listed === fitting.length;
  further.textContent = `Show more (${(fitting.length - listed).toLocaleString("en")} left)`;
}

function filter() {
  const { q, target, op, verdict, tag, finding } = Object.fromEntries(fields.map((field) => [field.name, field.value]));
  const terms = q.toLowerCase().split(/\s+/).filter(Boolean);
  if (terms.length) folded ??= words.map((word) => word.toLowerCase());
  // Most strings repeat, so each is searched once rather than once for each result.
  const hits = terms.map((term) => folded.map((word) => word.includes(term)));
  const holds = (r, hit) => hit[r.of.id] || hit[r.of.op] || hit[r.of.note] || hit[r.target] || hit[r.api]
    || hit[r.verdict] || hit[r.causes] || hit[r.call] || hit[r.reason] || r.of.tags.some((name) => hit[name]);
  const chosen = results.filter((r) => (!target || words[r.target] === target) && (!op || words[r.of.op] === op)
    && (!verdict || words[r.verdict] === verdict) && (!tag || r.of.tags.some((name) => words[name] === tag)));
  fitting = chosen.filter((r) => hits.every((hit) => holds(r, hit)) && (!finding || findings.get(r.finding)?.id === finding));

  const tagged = new Set(chosen.map((r) => r.finding));
  const found = new Set(fitting.map((r) => r.finding));
  let shown = 0;
  for (const [number, card] of findings) {
    const own = card.dataset;
    const fits = !finding && (!target || own.target === target) && (!op || own.op === op) && (!verdict || own.verdict === verdict);
    const said = terms.length ? card.querySelector(".said p").textContent.toLowerCase() : "";
    card.hidden = !(found.has(number) || (fits && (!tag || tagged.has(number)) && terms.every((t) => said.includes(t))));
    shown += !card.hidden;
  }
  for (const box of document.querySelectorAll(".cause, .tier")) box.hidden = !box.querySelector(".finding:not([hidden])");
  document.getElementById("no-findings").hidden = shown > 0;
  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
  form.querySelector("output").textContent = `${counted(shown, "finding")}, ${counted(fitting.length, "result")}`;
  list.replaceChildren();
  listed = 0;
  listMore(PAGE);
}

function edited() {
  form.elements.finding.value = "";
  const query = new URLSearchParams(fields.filter((field) => field.value).map((field) => [field.name, field.value]));
  const section = document.getElementById("differences");
  const scrolledPast = section.getBoundingClientRect().top < 0;
  filter();
  if (scrolledPast) section.scrollIntoView();
  location.replace(`#differences?${query}`);
}

function follow() {
  const [place, query] = location.hash.slice(1).split("?");
  const goal = document.getElementById(place);
  const wanted = new URLSearchParams(query);
  const changed = fields.some((field) => field.value !== (wanted.get(field.name) ?? ""));
  // A plain link keeps the filters, unless they hide what it points to.
  if (query === undefined ? goal?.hidden : changed) {
    for (const field of fields) field.value = wanted.get(field.name) ?? "";
    filter();
  }
  if (goal?.matches(".finding")) {
    goal.open = true;
    goal.querySelector("summary").focus({ preventScroll: true });
  }
  if (!form.contains(document.activeElement) || changed) goal?.scrollIntoView();
}

form.addEventListener("input", edited);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", (event) => {
  event.preventDefault();
  for (const field of fields) field.value = "";
  edited();
});
further.addEventListener("click", () => listMore(4 * PAGE));
addEventListener("hashchange", follow);
// Choosing the link that the address already holds changes nothing, so there is no event for it.
addEventListener("click", (event) => { if (event.target.closest("a")?.href === location.href) follow(); });
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
  event.preventDefault();
  fields[0].focus();
});
form.hidden = false;
filter();
follow();
