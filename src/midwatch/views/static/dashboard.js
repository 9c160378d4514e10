// Keeps a server-rendered page current, and sends its forms to the API.
"use strict";

const main = document.querySelector("main");
const connection = document.getElementById("connection");
const toast = document.getElementById("toast");
const PAUSE = 400; // between two refreshes, however many events come
const RETRY = 1000;
const DOUBLE_TAP = 500;
const OWN = ["open", "aria-busy", "aria-invalid"]; // attributes that the server does not know

// Changing the page in place. A node that stays keeps its focus, typed text and scroll position.

function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (OWN.includes(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const spare = Map.groupBy([...old.childNodes].filter((node) => !isLocal(node)), keyOf);
  const pairs = [...fresh.childNodes].map((node) => [spare.get(keyOf(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  // To move an element would reset it, so the space between elements moves instead.
  let next = old.firstChild;
  for (const [kept, node] of pairs) {
    while (isLocal(next) || (kept instanceof Element && next instanceof Text)) next = next.nextSibling;
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
    if (kept) morph(kept, node);
  }
}

const isLocal = (node) => node?.hasAttribute?.("data-local");

// Not `node.id`: a form's field of that name hides it.
function keyOf(node) {
  return `${node.nodeName} ${node.getAttribute?.("id") ?? ""}`;
}

function show(page) {
  const focused = document.activeElement;
  const scrolledBack = logs().filter((log) => log.scrollHeight - log.scrollTop > log.clientHeight + 40);
  morph(main, page.querySelector("main"));
  document.title = page.title;
  if (focused !== document.activeElement && focused.isConnected) focused.focus({ preventScroll: true });
  logs().filter((log) => !scrolledBack.includes(log)).forEach(toEnd);
}

const logs = () => [...main.querySelectorAll(".transcript")];
const toEnd = (log) => (log.scrollTop = log.scrollHeight);

let refreshing = false;
let stale = false;
let timer;

async function refresh() {
  stale = true;
  if (refreshing || document.hidden) return;
  refreshing = true;
  while (stale && !document.hidden) {
    stale = false;
    try {
      const response = await fetch(location.href, { cache: "no-store" });
      if (response.status === 401) report("refused", "Signed out: open the link that the server printed");
      else if (response.ok) show(new DOMParser().parseFromString(await response.text(), "text/html"));
    } catch {
      // The stream reports a lost connection, and refreshes when it is back.
    }
    await new Promise((done) => setTimeout(done, PAUSE));
  }
  refreshing = false;
  schedule();
}

// Some things change without an event: the clock, an agent's log, a controller that dies.
function schedule() {
  clearTimeout(timer);
  timer = setTimeout(refresh, main.querySelector("[data-running]") ? 2000 : 15000);
}

// The event stream. A browser has six connections for a host, so a hidden tab lets go of its own.

let stream;
let retry;
let last = document.body.dataset.after;

function report(state, text) {
  connection.dataset.state = state;
  connection.textContent = text;
}

function listen() {
  hangUp();
  if (document.hidden) return;
  const query = new URLSearchParams({ after: last });
  if (document.body.dataset.goal) query.set("goal", document.body.dataset.goal);
  stream = new EventSource(`/api/events?${query}`);
  stream.onopen = () => {
    report("live", "Live");
    refresh();
  };
  stream.onmessage = (event) => {
    last = event.lastEventId;
    refresh();
  };
  stream.addEventListener("changed", refresh);
  // The browser's own retry gives up for good after one bad answer, as from a proxy.
  stream.onerror = () => {
    hangUp();
    if (connection.dataset.state !== "refused") report("lost", "Connection lost. Retrying…");
    retry = setTimeout(listen, RETRY);
    refresh();
  };
}

function hangUp() {
  clearTimeout(retry);
  stream?.close();
}

// Forms.

function bodyOf(form, button) {
  const body = {};
  for (const field of form.elements) {
    const { name, value } = field;
    if (!name || (field.type === "submit" && field !== button)) continue;
    if (field.type === "checkbox") {
      if (field.checked) body[name] = true;
    } else if (!value.trim()) continue;
    else if (field.type === "number") body[name] = Number(value);
    else if (field.dataset.split) body[name] = value.split(new RegExp(field.dataset.split)).map((each) => each.trim()).filter(Boolean);
    else body[name] = (field.dataset.prefix ?? "") + value;
  }
  return body;
}

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

let fading;

// `more` may have a refusal's output, notices, and the address of a pull request.
function say(text, tone, more = {}) {
  const address = more.url ?? more.link;
  const parts = [text, ...(more.notices ?? [])].filter(Boolean).map((each) => element("p", { className: "prose", textContent: each }));
  if (address?.startsWith("https://")) parts.push(element("a", { href: address, textContent: address }));
  if (more.output) parts.push(element("pre", { textContent: more.output, tabIndex: 0 }));
  toast.className = tone;
  toast.firstElementChild.replaceChildren(...parts);
  clearTimeout(fading);
  if (tone === "good" && parts.length === 1) fading = setTimeout(() => say("", ""), 6000 + 50 * text.length);
}

function complain(field, text) {
  const fault = element("p", { className: "fault prose", role: "alert", textContent: text });
  fault.dataset.local = "";
  field.ariaInvalid = "true";
  (field.closest("label.row") ?? field).after(fault);
  field.form.querySelector("[aria-invalid]").focus();
}

function forgive(form) {
  form.querySelectorAll("[data-local]").forEach((fault) => fault.remove());
  for (const field of form.elements) field.ariaInvalid = null;
}

function refused(form, status, problem) {
  const typed = [...form.querySelectorAll("input:not([type=hidden]), textarea")];
  const only = status === 422 && typed.length === 1 && typed[0].type !== "checkbox" ? typed[0] : null;
  const field = typed.find((each) => each.name === problem.field) ?? only;
  if (!field?.isConnected) return say(problem.error, "bad");
  say("", "");
  complain(field, problem.advice ?? problem.error);
}

// Some actions end without having done what was asked, and their result says why.
function answered(form, answer, then) {
  const tone = answer.exit_code || answer.incomplete ? "bad" : "good";
  if (!answer.exit_code) form.reset();
  if (then && !answer.exit_code) {
    sessionStorage.setItem("said", JSON.stringify([answer.message, tone]));
    location.assign(then);
  } else say(answer.message, tone, answer);
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  const options = { ...form.dataset, ...event.submitter?.dataset };
  if (form.ariaBusy || (options.confirm && !confirm(options.confirm))) return;
  form.ariaBusy = "true";
  forgive(form);
  if (options.working) say(options.working, "busy");
  try {
    const response = await fetch(event.submitter?.getAttribute("formaction") ?? form.getAttribute("action"), {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(bodyOf(form, event.submitter)),
    });
    const answer = await response.json();
    if (!response.ok) refused(form, response.status, answer);
    else answered(form, answer, "opens" in options ? `/goals/${encodeURIComponent(answer.goal)}` : options.then);
    refresh();
  } catch {
    say("The server did not answer, so this may not have been done. Is `midwatch serve` running?", "bad");
  } finally {
    form.ariaBusy = null;
  }
});

// The browser's own complaints go where the server's do.
document.addEventListener("invalid", (event) => {
  event.preventDefault();
  const field = event.target;
  if (!field.ariaInvalid) complain(field, field.dataset.missing ?? field.validationMessage);
}, true);
document.addEventListener("input", (event) => event.target.ariaInvalid && forgive(event.target.form));

// By the second half of a double click, another button may lie under the pointer, even on the
// next page. Phones do not all count taps, so there the time decides.
document.addEventListener("click", (event) => {
  if (!event.target.closest("form button") || !event.detail) return;
  const soon = Date.now() - sessionStorage.getItem("tapped") < DOUBLE_TAP;
  if (event.detail > 1 || (soon && matchMedia("(pointer: coarse)").matches)) event.preventDefault();
  else sessionStorage.setItem("tapped", Date.now());
});

// A link to a closed box opens it.
function reveal() {
  const box = document.getElementById(location.hash.slice(1));
  if (box instanceof HTMLDetailsElement) box.open = true;
}

document.addEventListener("keydown", (event) => {
  const sends = event.key === "Enter" && (event.ctrlKey || event.metaKey);
  if (sends && event.target.matches("textarea")) event.target.form.requestSubmit();
  if (event.key === "Escape") say("", "");
});
toast.lastElementChild.addEventListener("click", () => say("", ""));
document.addEventListener("visibilitychange", listen);
addEventListener("pagehide", hangUp);
addEventListener("pageshow", listen);
logs().forEach(toEnd);
addEventListener("hashchange", reveal);
reveal();
if (sessionStorage.getItem("said")) say(...JSON.parse(sessionStorage.getItem("said")));
sessionStorage.removeItem("said");
