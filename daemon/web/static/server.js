// Every request to dedupd. Addresses are relative, so that a proxy may put the page anywhere.

async function request(method, address, body) {
  const isFile = body instanceof Blob;
  const headers = { "X-Dedupd-Page": "1", "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  let reply;
  try {
    reply = await fetch(address, { method, headers, body: isFile ? body : JSON.stringify(body) });
  } catch {
    throw new Error("dedupd does not answer. Is it still running?");
  }
  if (reply.status === 401) location.reload(); // to the sign-in form
  const content = await reply.json().catch(() => null);
  if (reply.ok && content) return content;
  throw new Error(
    typeof content?.detail === "string" ? content.detail : `The server answered ${reply.status} ${reply.statusText}`,
  );
}

export const get = (address) => request("GET", address);
export const post = (address, body = {}) => request("POST", address, body);
export const remove = (address) => request("DELETE", address);
