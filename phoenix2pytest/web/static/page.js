// Every form works without this script. It adds the busy state, copying and live tries.
"use strict";

const toast = document.getElementById("status");

function showBusy(event) {
  const message = event.submitter?.dataset.busy;
  if (!message) return;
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

async function verdictOn(form) {
  try {
    const body = new URLSearchParams(new FormData(form));
    const response = await fetch(form.action, { method: "POST", body });
    const answer = await response.json();
    if (!response.ok) return ["warn", answer.detail];
    if (answer.passes) return ["good", "The test passes."];
    return ["bad", `The test fails. ${answer.objection}`];
  } catch {
    return ["warn", "The server did not answer. Try again."];
  }
}

function enableTries(form) {
  const output = form.querySelector("output");
  let timer;
  let latest = 0;

  async function attempt() {
    const mine = ++latest;
    output.classList.add("stale");
    const verdict = await verdictOn(form);
    if (mine === latest) [output.className, output.textContent] = verdict;
  }

  function onEdit() {
    latest++;
    clearTimeout(timer);
    output.classList.add("stale");
    if (!form.elements.reply.value) output.textContent = "";
    else if (form.dataset.try === "live") timer = setTimeout(attempt, 200);
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt();
  });
  form.addEventListener("input", onEdit);
  if (!output.textContent) onEdit(); // for what was typed before this script loaded
}

function requireATick(form) {
  const update = () => (form.querySelector("button").disabled = !form.querySelector(":checked"));
  form.addEventListener("change", update);
  addEventListener("pageshow", update);
  update();
}

addEventListener("submit", showBusy);
addEventListener("pageshow", clearBusy);
// Escape stops the request, and the page stays.
addEventListener("keydown", (event) => event.key === "Escape" && clearBusy());
document.querySelectorAll("[data-copy]").forEach(enableCopy);
document.querySelectorAll("[data-try]").forEach(enableTries);
document.querySelectorAll("[data-needs-a-tick]").forEach(requireATick);

// A reload then shows this preview again, and does not pay for a new one.
const address = document.querySelector("[data-address]")?.dataset.address;
if (address) history.replaceState(null, "", address + location.hash);
