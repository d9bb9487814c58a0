// What every part of the page needs of the document.
'use strict';

/** @param {string} id */
function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * A string becomes a text node, and so is never markup.
 * @param {string} tag
 * @param {...(string | Node)} contents
 */
function make(tag, ...contents) {
  const made = document.createElement(tag);
  made.append(...contents);
  return made;
}

/**
 * Keys that are held with these belong to the browser.
 * @param {KeyboardEvent} event
 */
function hasModifier({ctrlKey, metaKey, altKey}) {
  return ctrlKey || metaKey || altKey;
}
