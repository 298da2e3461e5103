// Where the site is, and whether this script belongs to the page that loaded it.

const source = new URL(/** @type {HTMLScriptElement} */ (document.currentScript).src);
export const home = new URL("..", source).href;
/** A static host ignores the query, so a page from before a rebuild can get this newer script. */
export const pageIsOutdated = (source.searchParams.get("v") ?? "@BUILD@") !== "@BUILD@";
