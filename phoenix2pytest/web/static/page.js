// Every form works without this script. It adds the busy state, copying, live tries and keys.
"use strict";

const toast = document.getElementById("status");

function showBusy(event) {
  const message = event.submitter?.dataset.busy;
  if (!message || event.defaultPrevented) return;
  // Disabling the button would drop its value from the form.
  if (document.querySelector("[aria-busy]")) return event.preventDefault();
  event.submitter.setAttribute("aria-busy", "true");
  toast.textContent = message;
}

function clearBusy() {
  document.querySelector("[aria-busy]")?.removeAttribute("aria-busy");
  toast.textContent = "";
}

function enableCopy(button) {
  const source = document.getElementById(button.dataset.copy);
  button.hidden = false;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(source.textContent);
      button.textContent = "Copied";
    } catch {
      // Browsers offer no clipboard to a page on plain HTTP.
      source.parentElement.open = true;
      getSelection().selectAllChildren(source);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

function refuseTooMuch(event) {
  const size = new URLSearchParams(new FormData(event.target)).toString().length;
  event.target.querySelector(".too-much")?.remove();
  if (size <= Number(document.body.dataset.maxBytes)) return;
  event.preventDefault();
  const alert = Object.assign(document.createElement("p"), { className: "alert hint too-much", role: "alert" });
  alert.textContent = "That is over 1 MiB. Shorten it, and try again.";
  (event.submitter?.parentElement ?? event.target.lastElementChild).after(alert);
}

function enableTries(section) {
  const [box, button, output] = ["textarea", "button", "output"].map((tag) => section.querySelector(tag));
  let timer;
  let latest = 0;
  let isSignedOut = false;

  async function verdict() {
    try {
      const body = new URLSearchParams({ reply: box.value });
      const response = await fetch(button.formAction, { method: "POST", body });
      const answer = await response.json();
      isSignedOut = response.status === 401;
      if (isSignedOut) return ["warn", "Your sign-in has ended. Press Try to sign in: what you typed is kept."];
      if (!response.ok) return ["warn", answer.detail];
      if (answer.passes === null) return ["warn", `No verdict. ${answer.objection}`];
      return answer.passes ? ["good", "The test passes."] : ["bad", `The test fails. ${answer.objection}`];
    } catch {
      return ["warn", "The server did not answer. Try again."];
    }
  }

  async function attempt() {
    const mine = ++latest;
    output.classList.add("stale");
    const shown = await verdict();
    if (mine === latest) [output.className, output.textContent] = shown;
  }

  function onEdit() {
    latest++;
    clearTimeout(timer);
    output.classList.add("stale");
    if (!box.value) output.textContent = "";
    else if (section.dataset.try === "live") timer = setTimeout(attempt, 200);
  }

  button.addEventListener("click", (event) => {
    if (isSignedOut) return;
    event.preventDefault();
    attempt();
  });
  box.addEventListener("input", onEdit);
  if (!output.textContent) onEdit(); // for what was typed before this script loaded
}

function enableReview(section) {
  // Enter would press the form's first button, which may be another row's.
  section.addEventListener("keydown", (event) => {
    const isOneLine = event.target.matches(".demand *, input, select") && !event.shiftKey;
    if (event.key !== "Enter" || event.isComposing || !(isOneLine || event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    section.querySelector("[data-regenerate]").click();
  });
  for (const select of section.querySelectorAll(".demand select")) {
    const box = select.nextElementSibling;
    select.addEventListener("change", () => {
      if (["", "must decline", "must help"].includes(select.value)) box.value = "";
    });
  }
}

addEventListener("submit", refuseTooMuch);
addEventListener("submit", showBusy);
addEventListener("pageshow", clearBusy);
// Escape stops the request, and the page stays.
addEventListener("keydown", (event) => event.key === "Escape" && clearBusy());
document.querySelectorAll("[data-copy]").forEach(enableCopy);
document.querySelectorAll("[data-try]").forEach(enableTries);
document.querySelectorAll(".review").forEach(enableReview);

// A reload then shows this preview again, and does not pay for a new one.
const address = document.querySelector("[data-address]")?.dataset.address;
if (address) history.replaceState(null, "", address + location.hash);
