// Every request to dedupd. Addresses are relative, so that a proxy may put the page anywhere.

const NO_ANSWER = "dedupd does not answer. Is it still running?";

// It counts up when dedupd is back, so that what failed meanwhile is tried again.
export const connection = { number: 0 };

async function send(method, address, body, type) {
  try {
    return await fetch(address, { method, headers: { "X-Dedupd-Page": "1", "Content-Type": type }, body });
  } catch {
    throw new Error(NO_ANSWER);
  }
}

async function contentOf(reply) {
  const content = await reply.json().catch(() => null);
  if (reply.ok && content) return content;
  const fallback = reply.status > 501 ? NO_ANSWER : `The server answered ${reply.status} ${reply.statusText}`;
  const error = new Error(typeof content?.detail === "string" ? content.detail : fallback);
  throw Object.assign(error, { status: reply.status });
}

async function request(method, address, body) {
  const reply = await (body instanceof Blob
    ? send(method, address, body, "application/octet-stream")
    : send(method, address, JSON.stringify(body), "application/json"));
  if (reply.status === 401) location.reload(); // to the sign-in form
  return contentOf(reply);
}

export const get = (address) => request("GET", address);
export const post = (address, body = {}) => request("POST", address, body);
export const remove = (address) => request("DELETE", address);

// Trades the token, or the ticket in a link, for a session.
export const signIn = async (secret) => contentOf(await send("POST", "session", secret, "text/plain"));

// A ticket comes after the #, which reaches no server's log and no link preview.
export function takeTicket() {
  const ticket = new URLSearchParams(location.hash.slice(1)).get("ticket");
  if (ticket) history.replaceState(null, "", location.pathname);
  return ticket;
}
