import { say } from "./dom.js";

// The token travels in the address's fragment, which a browser never sends, and is kept for this tab only.
const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? sessionStorage.token;
if (token) {
  sessionStorage.token = token;
  history.replaceState(null, "", location.pathname);
}

/**
 * Tries until the server is back. An action keeps its key, so it counts once however often it is sent.
 * @param {string} path
 * @param {RequestInit} options
 */
async function request(path, options = {}) {
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  for (let failed = false; ; failed = true) {
    try {
      const response = await fetch(`api/${path}`, { ...options, headers });
      const body = await response
        .json()
        .catch(() => ({ error: `the server answered with status ${response.status}.` }));
      if (failed) say("problem", "");
      return { ...body, ok: response.ok };
    } catch {
      say("problem", "The server cannot be reached. Start it again, and keep this tab open: it goes on trying.");
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}

/**
 * @param {string} path
 * @param {Record<string, string | number | null | undefined>} parameters
 */
export function get(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value || value === 0);
  return request(`${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`);
}

/**
 * @param {string} path
 * @param {object} body
 */
export const post = (path, body) => request(path, { method: "POST", body: JSON.stringify(body) });

// Not randomUUID, which a page served over plain HTTP from another machine lacks.
export const newKey = () => [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("-");
