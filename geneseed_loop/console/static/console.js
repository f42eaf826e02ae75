const POLL_MS = 2000;
const { loop, news } = document.body.dataset;
const byId = (id) => document.getElementById(id);
const verdictForm = byId("verdict");
const noteField = document.querySelector("textarea[name=note]");
let isBusy = false;

// Asking the server

/** The response, with its page and with what that says. The status is 0 if the server is not there. */
async function ask(url, options) {
  try {
    const response = await fetch(url, options);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const message = page.getElementById("message")?.childNodes ?? [`The console answered ${response.status}.`];
    return { status: response.status, ledTo: response.redirected && response.url, page, message };
  } catch {
    return { status: 0, message: byId("offline").content.cloneNode(true).childNodes };
  }
}

function say(place, message) {
  const said = place.querySelector("span");
  const text = Array.from(message, (part) => part.textContent ?? part).join("");
  // A screen reader would read the same words out again.
  if (said.textContent !== text) said.replaceChildren(...message);
  place.hidden = false;
}

// The note. A loop has one draft, which is kept in the browser until the server has taken it.

const draftName = `note:${loop}`;
const draftField = noteField ?? byId("unsent").querySelector("textarea");

function showDraft() {
  draftField.value = localStorage.getItem(draftName) ?? "";
  byId("unsent").hidden = Boolean(noteField) || !draftField.value;
}

function keepDraft() {
  if (draftField.value) localStorage.setItem(draftName, draftField.value);
  else localStorage.removeItem(draftName);
}

if (loop) {
  if (draftField.value) keepDraft();
  showDraft();
  draftField.addEventListener("input", keepDraft);
  addEventListener("storage", showDraft);
}

// Sending a form, once

function setBusy(button, busy) {
  isBusy = busy;
  button.setAttribute("aria-busy", busy);
  for (const other of document.querySelectorAll("form button")) other.setAttribute("aria-disabled", busy);
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (isBusy) return;
  const { target: form, submitter: button } = event;
  const fields = new URLSearchParams(new FormData(form, button));
  const sentNote = form.note?.value;
  byId("refusal").hidden = true;
  setBusy(button, true);
  const answer = await ask(button.getAttribute("formaction") ?? form.action, { method: "POST", body: fields });
  if (answer.ledTo) {
    if (localStorage.getItem(draftName) === sentNote) localStorage.removeItem(draftName);
    location.assign(answer.ledTo);
  } else {
    setBusy(button, false);
    say(byId("refusal"), answer.message);
  }
});

byId("refusal").querySelector("button").addEventListener("click", () => (byId("refusal").hidden = true));
// A page that Back brings out of the browser's memory would still be busy.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// Following the loop

/** A page is never drawn again under the reader's hand. */
function isInUse() {
  const isTyping = document.activeElement.matches("textarea, select");
  return Boolean(verdictForm) || isTyping || !getSelection().isCollapsed || !byId("refusal").hidden;
}

function takeNews({ status, message }) {
  if (status === 204) byId("news").hidden = true;
  else if (status === 200 && !isInUse()) location.reload();
  else say(byId("news"), message);
  byId("news").querySelector("a").hidden = status === 0 || status === 403;
  if (status === 410) {
    for (const button of verdictForm.querySelectorAll("[name=verdict]")) button.disabled = true;
  }
}

async function follow() {
  const answer = await ask(news);
  if (!isBusy) takeNews(answer);
  setTimeout(follow, POLL_MS);
}
if (news) setTimeout(follow, POLL_MS);

// What was just done is confirmed once, and not at each redraw.
const address = new URL(location);
if (address.searchParams.has("did")) {
  address.searchParams.delete("did");
  history.replaceState(null, "", address);
}

// Folded files. One that could not be loaded is tried again when it is next opened.

for (const file of document.querySelectorAll("details[data-lines]")) {
  file.addEventListener("toggle", async () => {
    if (!file.open || file.querySelector("table")) return;
    const answer = await ask(file.dataset.lines);
    if (answer.status === 200) file.querySelector(".lines").replaceWith(answer.page.querySelector(".lines"));
    else say(file.querySelector(".lines"), answer.message);
  });
}

// Keys. None gives a verdict.

document.addEventListener("keydown", (event) => {
  const isModified = event.ctrlKey || event.metaKey || event.altKey;
  if (isModified || isBusy || event.target.matches("textarea, select")) return;
  document.querySelector(`a[data-key="${CSS.escape(event.key)}"]`)?.click();
});
