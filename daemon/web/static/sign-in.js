// Trades the token, or the ticket in a link, for a session.

const field = document.querySelector("[type=password]");
const problem = document.querySelector("#problem");

async function signIn(secret, ifWrong) {
  problem.textContent = "";
  try {
    const reply = await fetch("session", { method: "POST", body: secret, headers: { "X-Dedupd-Page": "1" } });
    if (reply.ok) return location.reload();
    problem.textContent = reply.status === 401 ? ifWrong : `Not signed in: ${(await reply.json()).detail}.`;
  } catch {
    problem.textContent = "dedupd does not answer. Is it still running?";
  }
  field.select();
}

// A ticket comes after the #, which reaches no server's log and no link preview.
function readLink() {
  const ticket = new URLSearchParams(location.hash.slice(1)).get("ticket");
  if (new URLSearchParams(location.search).has("token")) {
    problem.textContent = "A link cannot carry the token. Paste it here.";
  }
  if (ticket || location.search) history.replaceState(null, "", location.pathname);
  if (ticket) signIn(ticket, "This link has been used, or has expired. Paste the token, or start dedupd review again.");
}

document.querySelector("form").onsubmit = (event) => {
  event.preventDefault();
  signIn(field.value, "That is not the token.");
};
addEventListener("hashchange", readLink);
readLink();
