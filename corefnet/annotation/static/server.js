// The token travels in the address's fragment, which a browser never sends, and is kept for this tab only.
const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? sessionStorage.token;
if (token) {
  sessionStorage.token = token;
  history.replaceState(null, "", location.pathname);
}

async function request(path, options = {}) {
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(`api/${path}`, { ...options, headers });
  const body = await response.json().catch(() => ({ error: `the server answered with status ${response.status}.` }));
  return { ...body, ok: response.ok };
}

// Tries until the server is back. An action keeps its key, so it counts once however often it is sent.
async function insist(send, onTrouble) {
  for (let failed = false; ; failed = true) {
    try {
      const reply = await send();
      if (failed) onTrouble("");
      return reply;
    } catch {
      onTrouble("The server cannot be reached. Start it again; this page keeps trying, and nothing is lost.");
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}

export function get(path, parameters, onTrouble) {
  const given = Object.entries(parameters).filter(([, value]) => value !== null && value !== undefined);
  return insist(() => request(`${path}?${new URLSearchParams(given)}`), onTrouble);
}

export const post = (path, body, onTrouble) => insist(() => request(path, { method: "POST", body: JSON.stringify(body) }), onTrouble);

// Not randomUUID, which a page served over plain HTTP from another machine lacks.
export const newKey = () => [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("-");
