// A cell of a network's map opens in the explorer, as the layer that made it.
import { home } from "./transport.js";

/** @param {import("./player.js").Player} player @param {import("./session.js").Session} session */
export function opensCells(player, session) {
  player.addEventListener("kernelwalk-open", async (event) => {
    // At once, while the click still counts as the reader's wish.
    const tab = open();
    const { layout } = player;
    const fields = { ...session.fields, ...(layout && { layout }) };
    try {
      const link = await session.updates.linkOf(fields, /** @type {CustomEvent} */ (event).detail);
      (tab ?? window).location.href = home + link;
    } catch (error) {
      tab?.close();
      player.find(".caption").textContent = /** @type {Error} */ (error).message;
    }
  });
}
