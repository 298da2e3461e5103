// A failure in the service's own form.

/** @param {number} id @param {number} status @param {string} msg */
export function refusal(id, status, msg) {
  const headers = { "content-type": "application/json" };
  return { id, status, headers, body: JSON.stringify({ detail: [{ msg }] }) };
}
