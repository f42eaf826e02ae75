const { poll, version } = document.body.dataset;

// A page that asks for a verdict is never redrawn under the reader's hand.
async function refresh() {
  const response = await fetch(poll).catch(() => null);
  document.getElementById("offline").hidden = Boolean(response) && response.status !== 403;
  if (response?.ok && (await response.text()) !== version) {
    if (document.getElementById("verdict")) document.getElementById("outdated").hidden = false;
    else location.reload();
  }
  setTimeout(refresh, 2000);
}
if (poll) setTimeout(refresh, 2000);

for (const file of document.querySelectorAll("details[data-lines]")) {
  const load = async () => {
    const page = new DOMParser().parseFromString(await (await fetch(file.dataset.lines)).text(), "text/html");
    file.querySelector(".lines").replaceWith(page.querySelector(".lines, main"));
  };
  file.addEventListener("toggle", load, { once: true });
}

for (const button of document.querySelectorAll("#verdict button")) {
  button.addEventListener("click", () => (button.form.note.required = button.value === "amend"));
}
