// The sign-in form.

import { signIn, takeTicket } from "./server.js";

const field = document.querySelector("[type=password]");
const problem = document.querySelector("#problem");

async function attempt(secret, ifWrong) {
  problem.textContent = "";
  try {
    await signIn(secret);
    location.reload();
  } catch (error) {
    problem.textContent = error.status === 401 ? ifWrong : `You are not signed in: ${error.message}`;
    field.select();
  }
}

function readLink() {
  if (new URLSearchParams(location.search).has("token")) {
    problem.textContent = "A link cannot carry the token. Paste it here.";
  }
  const ticket = takeTicket();
  if (location.search) history.replaceState(null, "", location.pathname);
  if (ticket) attempt(ticket, "This link has been used, or has expired. Paste the token, or start dedupd review again.");
}

document.querySelector("form").onsubmit = (event) => {
  event.preventDefault();
  attempt(field.value, "That is not the token.");
};
addEventListener("hashchange", readLink);
readLink();
