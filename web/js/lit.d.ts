// The types of the vendored files come from the same release on npm.
export { html, nothing, render, svg } from "lit-html";
export { live } from "lit-html/directives/live.js";
