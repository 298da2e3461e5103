// What the network page adds: the keyboard's focus follows the open layer as rows move.
import { form } from "./modules/form.js";
import "./modules/sharing.js";

/** Where the focus belongs once the change that a button asked for is in. */
let wanted = "";

form.addEventListener("submit", ({ submitter }) => {
  const change = /** @type {HTMLButtonElement | null} */ (submitter)?.value ?? "";
  const row = submitter?.closest("tbody");
  if (change === "do=up" || change === "do=down") wanted = `#${submitter?.id}:enabled`;
  else if (/^(do=add|do=append|edit=\d)/.test(change)) wanted = "#set_op";
  else if (row && /^(do=remove|edit=)/.test(change)) wanted = `#${row.id} [aria-expanded]`;
});

form.addEventListener("settled", () => {
  if (!wanted) return;
  const [control] = [wanted, "#set_op", "#append"].flatMap(
    (selector) => form.querySelector(selector) ?? [],
  );
  /** @type {HTMLElement | undefined} */ (control)?.focus({ preventScroll: true });
  control?.closest("tbody")?.scrollIntoView({ block: "nearest" });
  wanted = "";
});
